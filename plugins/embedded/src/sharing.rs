use gpulint_sdk::{declare_rule, find, targets};

declare_rule! {
    /// Host code shares objects with OpenGL on a target without `cl_khr_gl_sharing`.
    ///
    /// The functions are in the headers and in the loader, so the program builds, and then fails
    /// to make its context or its buffer on the device.
    ///
    /// ## Example
    ///
    /// ```text
    /// cl_mem points = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, vertices, &status);
    /// ```
    ///
    /// ## Remedy
    ///
    /// Look for the extension at run time, and copy through the host where it is missing.
    ///
    /// ```text
    /// cl_mem points = strstr(extensions, "cl_khr_gl_sharing")
    ///     ? clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, vertices, &status)
    ///     : clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    /// ```
    pub const RULE = ("gl-sharing-unsupported", "portability", Warning);
}

const EXTENSION: &str = "cl_khr_gl_sharing";

pub fn check() {
    let calls = find("call", &["clCreateFromGL*", "clGetGLContextInfoKHR"]);
    let wrappers =
        find("type", &["cl::BufferGL", "cl::BufferRenderGL", "cl::ImageGL", "cl::Image2DGL"]);
    let looks_for_it = || !find("literal", &["*gl_sharing*"]).is_empty();
    for used in
        calls.iter().chain(&wrappers).filter(|used| !used.is("uncertain") && !looks_for_it())
    {
        for target in targets().iter().filter(|target| target.lacks(EXTENSION)) {
            RULE.finding(
                used,
                format!("`{}` needs `{EXTENSION}`, which is missing on {{targets}}", used.name),
            )
            .help("look for it in `CL_DEVICE_EXTENSIONS`, and copy through the host without it")
            .target(&target.name)
            .report();
        }
    }
}
