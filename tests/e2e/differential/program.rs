//! The files of a program that launches a kernel. Its buffers hold whatever they held before.

use super::kernel::*;
use super::printer::{Source, host_expression};

/// Each file's path and text. The first has the device code, from its first line on.
pub fn files(kernel: &Kernel, device: &Source) -> Vec<(String, String)> {
    let (name, device) = (&kernel.name, device.text.clone());
    let path = |extension| format!("{name}/{name}.{extension}");
    match (kernel.language, &kernel.host) {
        (_, None) => vec![(path("cl"), device)],
        (Language::Cuda, Some(host)) => vec![(path("cu"), device + &cuda(kernel, host))],
        (Language::OpenCl, Some(host)) => {
            vec![(path("cl"), device), (path("cpp"), opencl(kernel, host))]
        }
    }
}

/// The start of `main`, up to where the sizes are known.
fn sizes(kernel: &Kernel, host: &Host) -> String {
    let mut text = "int main(int argc, char **argv) {\n".to_owned();
    if let Some(range) = &host.input {
        let (least, most) = (range.start(), range.end());
        text += "    if (argc < 2) return 1;\n    int n = atoi(argv[1]);\n";
        text += &format!("    if (n < {least} || n > {most}) return 1;\n");
        if host.multiple > 1 {
            text += &format!("    if (n % {} != 0) return 1;\n", host.multiple);
        }
    }
    for (variable, value) in &host.definitions {
        let (name, value) = (&kernel.variables[*variable], host_expression(kernel, value));
        text += &format!("    int {name} = {value};\n");
    }
    text
}

/// Each buffer's name and size in bytes.
fn buffers(kernel: &Kernel) -> impl Iterator<Item = (&str, String)> {
    kernel.arrays_in(Space::Global).map(|(_, array)| {
        (array.name.as_str(), format!("{} * sizeof(int)", host_expression(kernel, &array.length)))
    })
}

fn cuda(kernel: &Kernel, host: &Host) -> String {
    let mut text = format!("\n#include <cstdlib>\n\n{}", sizes(kernel, host));
    let mut arguments = String::new();
    for (name, bytes) in buffers(kernel) {
        text += &format!("    int *{name};\n    cudaMalloc(&{name}, {bytes});\n");
        arguments += &format!("{name}, ");
    }
    let [grid, block] = [host.grid.clone(), kernel.block.map(Expression::from)].map(|size| {
        let [x, y] = size.map(|it| host_expression(kernel, &it));
        if y == "1" { x } else { format!("dim3({x}, {y})") }
    });
    text += &format!("    {}<<<{grid}, {block}>>>({arguments}count, shift);\n", kernel.name);
    text + "    return cudaDeviceSynchronize() != cudaSuccess;\n}\n"
}

fn opencl(kernel: &Kernel, host: &Host) -> String {
    let (name, sizes) = (&kernel.name, sizes(kernel, host));
    let mut text = format!(
        r#"#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cstdio>
#include <cstdlib>

{sizes}    static char text[65536];
    fread(text, 1, sizeof(text) - 1, fopen("{name}.cl", "r"));
    const char *source = text;
    cl_device_id device;
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "{name}", NULL);
"#
    );
    let mut arguments = Vec::new();
    for (name, bytes) in buffers(kernel) {
        let buffer = format!("clCreateBuffer(context, CL_MEM_READ_WRITE, {bytes}, NULL, NULL)");
        text += &format!("    cl_mem {name} = {buffer};\n");
        arguments.push(("cl_mem", name));
    }
    arguments.extend([("int", "count"), ("int", "shift")]);
    for (index, (kind, name)) in arguments.iter().enumerate() {
        text += &format!("    clSetKernelArg(kernel, {index}, sizeof({kind}), &{name});\n");
    }
    let axes =
        if kernel.block[1] == 1 && matches!(host.grid[1], Expression::Constant(1)) { 1 } else { 2 };
    let local: Vec<_> = kernel.block[..axes].iter().map(i32::to_string).collect();
    let threads =
        |axis: usize| host_expression(kernel, &(host.grid[axis].clone() * kernel.block[axis]));
    let global: Vec<_> = (0..axes).map(|axis| format!("(size_t){}", threads(axis))).collect();
    let (global, local) = (global.join(", "), local.join(", "));
    text + &format!(
        "    size_t global_size[{axes}] = {{{global}}};
    size_t local_size[{axes}] = {{{local}}};
    clEnqueueNDRangeKernel(queue, kernel, {axes}, NULL, global_size, local_size, 0, NULL, NULL);
    return clFinish(queue) != CL_SUCCESS;
}}
"
    )
}
