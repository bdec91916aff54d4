//! How each library launches a kernel.

use crate::interpret::{Arguments, Interpreter, Item, Items, Kernel, Value, numbers};
use crate::{ScriptLanguage, Text};
use gpulint_base::run_time::{Amount, Argument, ArgumentKind, ScriptLaunch};
use gpulint_base::{Loader, Location};

/// More than the kernel analysis would look at.
const MOST_LAUNCHES: usize = 256;

/// A launch as it is written.
pub(super) struct Written<'a> {
    pub at: &'a Location,
    pub grid: Option<&'a Item>,
    pub block: Option<&'a Item>,
    pub shared: Option<&'a Item>,
    pub arguments: Items,
    pub counts_items: bool,
    /// The library converts each number to the type that it was told.
    pub converts: bool,
}

fn after(arguments: &Arguments, skipped: usize) -> Items {
    let Items { items, unknown } = arguments.positional.clone();
    Items { items: items.into_iter().skip(skipped).collect(), unknown }
}

impl Interpreter<'_> {
    pub fn call_kernel(&mut self, kernel: &Kernel, arguments: &Arguments) -> Option<Value> {
        let given = |index, name| arguments.given(index, name);
        let plain = Written {
            at: &arguments.at,
            grid: None,
            block: None,
            shared: None,
            arguments: Items::default(),
            counts_items: false,
            converts: false,
        };
        let written = match self.loader(kernel.program) {
            Loader::CuPy => {
                let list = given(2, "args")?;
                let arguments = self.items(&list.value, &list.at);
                Written {
                    grid: Some(given(0, "grid")?),
                    block: Some(given(1, "block")?),
                    shared: given(3, "shared_mem"),
                    arguments,
                    ..plain
                }
            }
            Loader::PyCuda => {
                let [grid, block, shared] =
                    ["grid", "block", "shared"].map(|it| arguments.keyword(it));
                Written {
                    grid,
                    block: Some(block?),
                    shared,
                    arguments: after(arguments, 0),
                    ..plain
                }
            }
            Loader::PyOpenCl => {
                let sizes = arguments.positional.items.get(1..3)?;
                let block = Some(&sizes[1]).filter(|it| it.value != Value::None);
                let counts_groups =
                    arguments.keyword("g_times_l").map_or(Some(false), |it| it.value.truth())?;
                // An offset moves every index, which a launch's shape cannot say.
                arguments.keyword("global_offset").is_none().then_some(())?;
                let (arguments, converts) = (after(arguments, 3), self.may_convert());
                Written {
                    grid: Some(&sizes[0]),
                    block,
                    arguments,
                    counts_items: !counts_groups,
                    converts,
                    ..plain
                }
            }
            _ => return None,
        };
        if !arguments.has_unknown_names {
            self.launch(kernel, written);
        }
        None
    }

    /// PyOpenCL keeps one object for each kernel in some releases, wherever it was told the types.
    fn may_convert(&self) -> bool {
        ["set_scalar_arg_dtypes", "set_arg_types"].iter().any(|it| self.file.text().contains(it))
    }

    pub(super) fn kernel_method(
        &mut self,
        kernel: &Kernel,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match name {
            "prepare" => return Some(Value::Kernel(kernel.clone().into())),
            "set_args" => self.store(kernel.state, after(arguments, 0)),
            "set_arg" => self.store(
                kernel.state,
                Items { items: Vec::new(), unknown: Some(arguments.at.clone()) },
            ),
            "prepared_call" | "prepared_timed_call" | "prepared_async_call" => {
                // In the oldest releases, `prepare` is given the block.
                let sizes = arguments
                    .positional
                    .items
                    .get(..2)
                    .filter(|it| matches!(it[1].value, Value::List(_)))?;
                let written = Written {
                    at: &arguments.at,
                    grid: Some(&sizes[0]),
                    block: Some(&sizes[1]),
                    shared: arguments.keyword("shared_size"),
                    arguments: after(arguments, if name == "prepared_async_call" { 3 } else { 2 }),
                    counts_items: false,
                    converts: true,
                };
                self.launch(kernel, written);
            }
            _ => return None,
        }
        Some(self.open())
    }

    /// PyOpenCL's `enqueue_nd_range_kernel`.
    pub(super) fn enqueue(&mut self, arguments: &Arguments) -> Option<Value> {
        let Value::Kernel(kernel) = arguments.get(1, "kernel")? else { return None };
        let is_plain = arguments.given(4, "global_work_offset").is_none()
            && arguments.given(6, "g_times_l").is_none();
        (is_plain && !arguments.is_open()).then_some(())?;
        let written = Written {
            at: &arguments.at,
            grid: Some(arguments.given(2, "global_work_size")?),
            block: arguments.given(3, "local_work_size"),
            shared: None,
            arguments: self
                .stored(kernel.state)
                .unwrap_or(Items { items: Vec::new(), unknown: Some(arguments.at.clone()) }),
            counts_items: true,
            converts: self.may_convert(),
        };
        self.launch(kernel, written);
        None
    }

    /// `cuda.core`'s `launch(stream, config, kernel, *arguments)`.
    pub(super) fn launch_with_configuration(&mut self, arguments: &Arguments) -> Option<Value> {
        let [_, configuration, kernel] = arguments.positional.items.get(..3)? else { return None };
        self.launch_configured(
            &kernel.value,
            configuration,
            ["grid", "block", "shmem_size"],
            after(arguments, 3),
            &arguments.at,
        )
    }

    /// `fields` name the grid, the block and the shared memory in the configuration.
    pub(super) fn launch_configured(
        &mut self,
        kernel: &Value,
        configuration: &Item,
        fields: [&str; 3],
        arguments: Items,
        at: &Location,
    ) -> Option<Value> {
        let (Value::Kernel(kernel), Value::Dict(dict)) = (kernel, &configuration.value) else {
            return None;
        };
        self.entries(*dict).1.then_some(())?;
        let [grid, block, shared] =
            fields.map(|it| self.look_up(*dict, &Text::computed(it, at).into()));
        let (grid, block) = (Some(grid.as_ref()?), Some(block.as_ref()?));
        let converts = self.language == ScriptLanguage::Rust;
        self.launch(
            kernel,
            Written {
                at,
                grid,
                block,
                shared: shared.as_ref(),
                arguments,
                counts_items: false,
                converts,
            },
        );
        None
    }

    fn launch(&mut self, kernel: &Kernel, written: Written) {
        let Written { at, grid, block, shared, .. } = written;
        let arguments = written
            .arguments
            .exact()
            .map(|all| all.iter().map(|it| self.argument(it, written.converts)).collect());
        let launch = ScriptLaunch {
            kernel: kernel.name.clone(),
            location: at.clone(),
            grid: grid.map_or([numbers::ONE; 3], |it| self.axes(&it.value)),
            counts_items: written.counts_items,
            group_size: block.map(|it| self.axes(&it.value)),
            size_locations: [grid, block].map(|size| size.map_or(at, |it| &it.at).clone()),
            dynamic_local_bytes: shared.map(|it| (self.any_amount(&it.value), it.at.clone())),
            arguments,
            macros: Vec::new(),
            conditions: self.conditions.clone(),
            tested: self.unknowns.tested.iter().copied().collect(),
            may_be_partial: self.loop_depth > 0,
        };
        self.spend(size_of_val(&launch.tested[..]));
        let launches = &mut self.builds.programs[kernel.program].build.launches;
        launches.extend((launches.len() < MOST_LAUNCHES).then_some(launch));
    }

    fn axes(&mut self, size: &Value) -> [Amount; 3] {
        let listed = if let Value::List(list) = size { self.stored(*list) } else { None };
        [0, 1, 2].map(|axis| match (listed.as_ref().and_then(Items::exact), size) {
            (Some(sizes), _) => {
                sizes.get(axis).map_or(numbers::ONE, |it| self.any_amount(&it.value))
            }
            (_, Value::Int(amount)) => {
                if axis == 0 {
                    amount.clone()
                } else {
                    numbers::ONE
                }
            }
            _ => self.unknowns.computed(),
        })
    }

    fn argument(&mut self, Item { value, at, .. }: &Item, converts: bool) -> Argument {
        let kind = match value {
            Value::Array(array) if array.is_on_device => ArgumentKind::DeviceArray {
                element: array.element,
                bytes: array.bytes().map(|it| (it, array.at.clone())),
            },
            Value::LocalMemory(bytes, at) => ArgumentKind::LocalMemory(bytes.clone(), at.clone()),
            _ if converts => ArgumentKind::Untyped(self.amount(value)),
            // One of a single element may stand for a record that is passed by value.
            Value::Array(array) if array.count.constant().is_some_and(|it| it > 1) => {
                ArgumentKind::HostArray
            }
            Value::Int(amount) => ArgumentKind::PythonInt(amount.clone()),
            Value::Float(float) if float.is_builtin => ArgumentKind::PythonFloat,
            Value::Scalar(scalar, amount) => ArgumentKind::Scalar(*scalar, amount.clone()),
            _ => ArgumentKind::Untyped(self.amount(value)),
        };
        Argument { location: at.clone(), kind }
    }
}
