//! OpenCL's host API, in C and in C++.

use super::*;
use Host::*;
use Traits as T;

#[rustfmt::skip]
pub static ROWS: &[Builtin] = &[
    runtime(CreatesBuffer, "clCreateBuffer"),
    runtime(Retains, "clRetainMemObject"),
    runtime(Frees(Release::MemObject), "clReleaseMemObject"),
    runtime(TransfersBuffer { is_read: true }, "clEnqueueReadBuffer").is(T::FALLIBLE),
    runtime(TransfersBuffer { is_read: false }, "clEnqueueWriteBuffer").is(T::FALLIBLE),
    runtime(TransfersBuffer { is_read: true }, "cl::CommandQueue.enqueueReadBuffer"),
    runtime(TransfersBuffer { is_read: false }, "cl::CommandQueue.enqueueWriteBuffer"),
    runtime(TransfersRegion { is_read: true, host: 7 }, "clEnqueueReadImage").is(T::FALLIBLE),
    runtime(TransfersRegion { is_read: false, host: 7 }, "clEnqueueWriteImage").is(T::FALLIBLE),
    runtime(TransfersRegion { is_read: true, host: 10 }, "clEnqueueReadBufferRect").is(T::FALLIBLE),
    runtime(TransfersRegion { is_read: false, host: 10 }, "clEnqueueWriteBufferRect").is(T::FALLIBLE),
    runtime(MapsBuffer, "clEnqueueMapBuffer cl::CommandQueue.enqueueMapBuffer"),
    runtime(UnmapsBuffer, "clEnqueueUnmapMemObject").is(T::FALLIBLE),
    runtime(UnmapsBuffer, "cl::CommandQueue.enqueueUnmapMemObject"),
    runtime(CreatesContext, "clCreateContext{,FromType}"),
    runtime(CreatesKernel, "clCreateKernel"),
    runtime(SetsArgument, "clSetKernelArg").is(T::FALLIBLE),
    runtime(SetsArgument, "cl::Kernel.setArg"),
    runtime(LocalArgument, "cl::Local"),
    runtime(EnqueuesKernel, "clEnqueue{NDRangeKernel,Task}").is(T::FALLIBLE),
    runtime(EnqueuesKernel, "cl::CommandQueue.enqueue{NDRangeKernel,Task}"),
    runtime(Inspects, "cl{ReleaseKernel,GetKernelInfo,GetKernelWorkGroupInfo,Flush} cl::CommandQueue.flush"),
    runtime(Inspects, "clFinish cl::CommandQueue.finish").waiting(Wait::Host),

    api(Wait::No, "clSetKernelArgSVMPointer clEnqueueCopy{Buffer,BufferRect,Image} clEnqueueFill{Buffer,Image}
        clEnqueueCopy{ImageToBuffer,BufferToImage} clEnqueueMigrateMemObjects
        clEnqueue{Marker,Barrier}{,WithWaitList} clEnqueueWaitForEvents").is(T::FALLIBLE),
    api(Wait::Host, "clBuildProgram clEnqueue{MapImage,NativeKernel} clEnqueue{Acquire,Release}GLObjects
        clEnqueueSVM{Free,Memcpy,MemFill,Map,Unmap,MigrateMem}").is(T::FALLIBLE),
    api(Wait::Host, "clWaitForEvents clGetEvent{,Profiling}Info clSet{EventCallback,UserEventStatus}
        clRelease{CommandQueue,Context} clSVMFree"),
    api(Wait::No, "clGet{Platform,Device}IDs clGetSupportedImageFormats clUnloadPlatformCompiler
        clGet{Platform,Device,Context,CommandQueue,MemObject,Image,Pipe,Sampler,Program,ProgramBuild}Info
        clGetKernel{Arg,SubGroup}Info clGetExtensionFunctionAddress{,ForPlatform}
        clCreate{SubDevices,SubBuffer,Image2D,Image3D,Pipe,UserEvent}
        clCreate{CommandQueue,Sampler,Image}{,WithProperties} clCreateBufferWithProperties
        clCreateProgramWith{Source,Binary,BuiltInKernels,IL} clCreateKernelsInProgram clCloneKernel
        cl{Compile,Link}Program clRetain{Context,CommandQueue,Kernel} clSVMAlloc clSetKernelExecInfo
        cl{Retain,Release}{Device,Program,Sampler,Event}"),
    api(Wait::Host, "cl::*"),
];
