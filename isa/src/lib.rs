//! NVIDIA Maxwell instruction encodings: decode, encode, print and parse.
