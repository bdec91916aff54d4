//! The arrays and numbers of NumPy, and of the libraries that follow it.

use crate::interpret::{Arguments, Array, Interpreter, Item, Items, Value, numbers};
use gpulint_base::Location;
use gpulint_base::run_time::{Amount, Operator, Scalar, ScalarKind};
use std::rc::Rc;

/// Each with its other names in NumPy, and in PyOpenCL's `cltypes`.
const SCALARS: [(&str, &str, u8, ScalarKind); 14] = {
    use ScalarKind::*;
    [
        ("bool_", "", 1, Integer),
        ("int8", "byte", 1, Integer),
        ("uint8", "ubyte", 1, Integer),
        ("int16", "short", 2, Integer),
        ("uint16", "ushort", 2, Integer),
        ("int32", "intc i4", 4, Integer),
        ("uint32", "uintc u4", 4, Integer),
        ("int64", "intp longlong i8", 8, Integer),
        ("uint64", "uintp ulonglong u8", 8, Integer),
        ("float16", "half", 2, Real),
        ("float32", "single f f4", 4, Real),
        ("float64", "double d f8", 8, Real),
        ("complex64", "csingle", 8, Complex),
        ("complex128", "cdouble", 16, Complex),
    ]
};

/// By a type's name, with or without its package.
pub fn scalar_named(path: &str) -> Option<Scalar> {
    let name = match path.split_once('.') {
        Some(("numpy" | "cupy", name)) => name,
        Some(_) => return None,
        None if path == "float" => "float64",
        None => path,
    };
    let (name, _, bytes, kind) = SCALARS
        .into_iter()
        .find(|it| it.0 == name || it.1.split_whitespace().any(|it| it == name))?;
    Some(Scalar { name, bytes, kind })
}

fn element_type(value: &Value) -> Option<Scalar> {
    match value {
        // A variable that is not bound here has no package either.
        Value::Library(name) if name.contains('.') || name == "float" => scalar_named(name),
        _ => scalar_named(value.as_str()?),
    }
}

impl Array {
    pub fn bytes(&self) -> Option<Amount> {
        let size = if self.is_buffer { 1 } else { self.element?.bytes };
        Some(numbers::binary(Operator::Multiply, self.count.clone(), Amount::Constant(size.into())))
    }
}

impl Interpreter<'_> {
    /// The elements of an array of this shape.
    pub(super) fn count_of(&mut self, shape: &Value) -> Amount {
        let sizes = if let Value::List(list) = shape { self.stored(*list) } else { None };
        let Some(sizes) = sizes.as_ref().and_then(Items::exact) else {
            let amount = self.any_amount(shape);
            return self.unknowns.count_of(&amount);
        };
        sizes.iter().fold(numbers::ONE, |all, size| {
            let product = numbers::binary(Operator::Multiply, all, self.any_amount(&size.value));
            self.bounded(product)
        })
    }

    fn array(
        &mut self,
        shape: &Value,
        element: Option<Scalar>,
        is_on_device: bool,
        at: &Location,
    ) -> Array {
        let count = self.count_of(shape);
        let shape = if matches!(shape, Value::Int(_)) {
            self.list(Items::of([shape.clone()], at))
        } else {
            shape.clone()
        };
        Array { element, shape, count, is_buffer: false, is_on_device, at: at.clone() }
    }

    /// A new array with the shape and the type of another, or of a list.
    fn array_like(&mut self, other: &Value, is_on_device: bool, at: &Location) -> Array {
        if let Value::Array(array) = other {
            return Array { is_on_device, at: at.clone(), ..(**array).clone() };
        }
        let shape = Some(other)
            .filter(|it| matches!(it, Value::Open(_)))
            .and_then(|it| self.attribute(it, "shape", at));
        let shape = shape.unwrap_or_else(|| self.open());
        self.array(&shape, None, is_on_device, at)
    }

    pub(super) fn buffer(&mut self, bytes: &Value, at: &Location) -> Value {
        Value::Array(Rc::new(Array { is_buffer: true, ..self.array(bytes, None, true, at) }))
    }

    pub(super) fn array_call(
        &mut self,
        package: &str,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (at, is_on_device) = (&arguments.at, package != "numpy");
        // PyOpenCL's functions take a queue first.
        let skipped = match package {
            "numpy" | "cupy" | "pycuda" => 0,
            "pyopencl" => usize::from(!name.ends_with("_like")),
            _ => return None,
        };
        let first = arguments.get(skipped, "shape");
        let typed =
            |index: usize, default: Option<Scalar>| match arguments.get(skipped + index, "dtype") {
                Some(written) => element_type(written),
                None => default.filter(|_| !arguments.is_open() && package != "pycuda"),
            };
        let double = scalar_named("float64");
        let array = match name {
            _ if let Some(scalar) = scalar_named(&format!("{package}.{name}")) => {
                let is_number = matches!(
                    first?,
                    Value::Int(_)
                        | Value::Float(_)
                        | Value::Scalar(..)
                        | Value::Open(_)
                        | Value::Bool(_)
                );
                let value = self.amount(first?).filter(|_| scalar.kind == ScalarKind::Integer);
                return is_number.then_some(Value::Scalar(scalar, value));
            }
            "dtype" => {
                return Some(Value::Library(
                    format!("numpy.{}", element_type(first?)?.name).into(),
                ));
            }
            "empty" | "zeros" | "ones" | "Array" | "GPUArray" => {
                self.array(first?, typed(1, double), is_on_device, at)
            }
            "full" => self.array(first?, typed(2, None), is_on_device, at),
            "arange"
                if arguments.item(1, "stop").is_none()
                    && matches!(first?, Value::Int(_) | Value::Open(_)) =>
            {
                self.array(first?, typed(3, None), is_on_device, at)
            }
            "default_rng" | "RandomState" => {
                return Some(Value::Library(format!("{package}.random").into()));
            }
            "random" | "random_sample" | "standard_normal"
                if package == "numpy" || package == "cupy" =>
            {
                self.array(arguments.get(0, "size")?, typed(1, double), is_on_device, at)
            }
            "uniform" | "normal" if package == "numpy" || package == "cupy" => {
                self.array(arguments.get(2, "size")?, typed(3, double), is_on_device, at)
            }
            "rand" | "randn" => {
                let shape = self
                    .list(Items { items: arguments.positional.exact()?.to_vec(), unknown: None });
                let element =
                    arguments.keyword("dtype").map_or(double, |it| element_type(&it.value));
                (package == "numpy" || package == "cupy")
                    .then(|| self.array(&shape, element, is_on_device, at))?
            }
            "empty_like" | "zeros_like" | "ones_like" | "array" | "asarray"
            | "ascontiguousarray" | "to_gpu" | "to_device" => {
                let like = self.array_like(first?, is_on_device, at);
                arguments.keyword("shape").is_none().then_some(())?;
                let element =
                    arguments.get(skipped + 1, "dtype").map_or(like.element, element_type);
                Array { element, ..like }
            }
            // They copy a host array for the launch.
            "In" | "Out" | "InOut" if package == "pycuda" => self.array_like(first?, true, at),
            "mem_alloc_like" => Array { element: None, ..self.array_like(first?, true, at) },
            "mem_alloc" => return Some(self.buffer(first?, at)),
            "Buffer" if package == "pyopencl" => {
                match (arguments.get(2, "size"), arguments.get(3, "hostbuf")) {
                    (Some(bytes), _) if bytes.as_constant() != Some(0) => {
                        return Some(self.buffer(bytes, at));
                    }
                    (_, host) => self.array_like(host?, true, at),
                }
            }
            "LocalMemory" => {
                return Some(Value::LocalMemory(
                    self.any_amount(arguments.get(0, "size")?),
                    at.clone(),
                ));
            }
            _ => return None,
        };
        Some(Value::Array(Rc::new(array)))
    }

    pub(super) fn array_attribute(&mut self, array: &Rc<Array>, name: &str) -> Option<Value> {
        Some(match name {
            "size" => Value::Int(array.count.clone()),
            "nbytes" => Value::Int(array.bytes()?),
            "itemsize" => Value::int(array.element?.bytes.into()),
            "dtype" => Value::Library(format!("numpy.{}", array.element?.name).into()),
            "shape" => array.shape.clone(),
            "data" | "gpudata" if array.is_on_device => Value::Array(Rc::clone(array)),
            _ => return None,
        })
    }

    /// `object` is an array, or is not known.
    pub(super) fn array_method(
        &mut self,
        object: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let at = &arguments.at;
        let array = match (object, name) {
            (Value::Array(array), "astype") => {
                Array { element: element_type(arguments.get(0, "dtype")?), ..(**array).clone() }
            }
            (Value::Array(array), "copy") => (**array).clone(),
            (Value::Array(array), "ravel" | "flatten" | "reshape") => {
                Array { shape: self.open(), ..(**array).clone() }
            }
            (Value::Open(_), "contiguous" | "copy" | "astype" | "cuda") => {
                return Some(object.clone());
            }
            (Value::Open(_), "numel" | "nelement") => return self.attribute(object, "size", at),
            (Value::Open(_), "size") => {
                let shape = self.attribute(object, "shape", at)?;
                return Some(match arguments.item(0, "dim") {
                    Some(Item { value, .. }) => self.element(&shape, value),
                    None => shape,
                });
            }
            _ => return None,
        };
        Some(Value::Array(Rc::new(array)))
    }
}
