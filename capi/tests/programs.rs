//! C and C++ programs that use the library.
