//! Runs recompiled Maxwell shaders on Vulkan and OpenGL.
