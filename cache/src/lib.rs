//! A pipeline cache for emulators that embed Heaviside.
