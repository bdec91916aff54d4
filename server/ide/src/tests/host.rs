//! The host APIs of CUDA, HIP and OpenCL.

use super::*;

fn body(file: &str, code: &str) -> Project {
    project(&[(file, &format!("void f() {{ {code} }}"))], &[])
}

#[test]
fn calls_and_constants_are_described() {
    for (file, code, shown) in [
        ("a.cu", "cudaLaunch¦KernelEx(&c, k, 1);", "**Needs** CUDA 11.8"),
        ("a.cu", "cudaMem¦cpy3D(&p);", "(const cudaMemcpy3DParms *copy)"),
        ("a.cu", "cudaIpcGet¦MemHandle(&h, p);", "another process"),
        ("a.cu", "cudaMemPre¦fetchAsync(p, 1, 0);", "**Note:** CUDA 13"),
        ("a.cu", "cuMem¦Map(p, 1, 0, h, 0);", "`cuMemSetAccess`"),
        ("a.hip", "hipModule¦LaunchKernel(k);", "hipFunction_t kernel"),
        ("a.hip", "hipPointerGet¦Attributes(&a, p);", "(hipPointerAttribute_t *"),
        ("a.hip", "int a = hipDeviceAttribute¦MultiprocessorCount;", "`hipDeviceGetAttribute`"),
        ("a.c", "int e = CL_INVALID_WORK¦_GROUP_SIZE;", "Status -54"),
        ("a.c", "int e = CL_DEVICE_MAX_WORK¦_GROUP_SIZE;", "as a `size_t`"),
        ("a.cc", "cl::Buf¦fer b;", "cl::Buffer(const Context &context, cl_mem_flags"),
    ] {
        body(file, code).shows(&[shown]);
    }
}

#[test]
fn each_runtime_offers_only_its_own_names() {
    body("a.hip", "hip¦").offers(
        &["hipMemcpyDtoH", "hipGraphAddKernelNode", "hipHostMallocMapped"],
        &["hipErrorInvalidPtx", "hipDevAttrWarpSize", "hipDeviceProp"],
    );
    body("a.cu", "cu¦").offers(&["cudaMemPoolCreate", "cuStreamCreate"], &["cudaMemcpyDtoH"]);
    body("a.c", "C¦").offers(&["CL_KERNEL_NUM_ARGS", "CL_PROGRAM_BINARIES"], &["CommandQueue"]);
}

#[test]
fn the_runtimes_structures_have_members() {
    body("a.cu", "cudaDeviceProp p; p.¦").offers(&["name", "clusterLaunch"], &["gcnArchName"]);
    body("a.hip", "hipDeviceProp_t *p; p->¦").offers(&["name", "gcnArchName"], &["clusterLaunch"]);
    body("a.cu", "cudaMemcpy3DParms p; p.extent.¦").offers(&["depth"], &["kind"]);
    body("a.hip", "hipMemcpy3DParms p; p.srcPtr.¦").offers(&["pitch"], &["kind"]);
    body("a.cu", "cudaDeviceProp p; int n = p.multi¦ProcessorCount;")
        .shows(&["int cudaDeviceProp::multiProcessorCount", "multiprocessors on the device"]);
    body("a.hip", "hipDeviceProp_t p; int n = p.maxGrid¦Size[0];").shows(&["maxGridSize[3]"]);
    body("a.cu", "cudaLaunchConfig_t c; c.block¦Dim = 32;")
        .shows(&["cudaLaunchConfig_t::blockDim"]);
}

#[test]
fn a_member_of_unknown_type_shows_nothing() {
    for code in ["cudaDeviceProp p; int n = p.unli¦sted;", "Foreign o; int n = o.mem¦ber;"] {
        assert_eq!(body("a.cu", code).hover().map(|it| it.markdown), None);
    }
    body("a.cu", "float4 v; float n = v.¦w;").shows(&["float w"]);
}

#[test]
fn opencl_s_classes_have_methods_and_constructors() {
    body("a.cc", "cl::¦").offers(&["Buffer", "NullRange"], &["finish"]);
    body("a.cc", "cl::CommandQueue q(c, d); q.enq¦").offers(&["enqueueNDRangeKernel"], &[]);
    project(&[("a.cc", "using namespace cl; void f(Event &e) { e.¦ }")], &[])
        .offers(&["getProfilingInfo"], &["finish"]);
    body("a.cc", "cl::Device::getDefault().¦").offers(&["getInfo"], &["setArg"]);
    body("a.cc", "cl::Kernel k(p, \"k\"); k.set¦Arg(0, 1);").shows(&["cl::Kernel::setArg"]);
    body("a.cc", "cl::Device d; d.get¦Info<CL_DEVICE_NAME>();").shows(&["cl::Device::getInfo"]);
    for (code, parameter) in [
        ("cl::Buffer b(c, 0, ¦", "«size_t bytes»"),
        ("auto b = cl::Buffer(c, ¦", "«cl_mem_flags flags»"),
        ("cl::CommandQueue q; q.enqueueReadBuffer(b, ¦", "«cl_bool blocking»"),
    ] {
        let signature = body("a.cc", code).signature().unwrap();
        assert!(signature.contains(parameter), "{signature}");
    }
}
