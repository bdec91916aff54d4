//! One call into a plugin: a fresh instance, within the limits.

use crate::contract::exports::gpulint::plugin::guest::Guest;
use crate::module::Code;
use crate::session::Session;
use wasmtime::{ResourceLimiter, Store, Trap, bail};

/// About one unit for each instruction.
const FUEL: u64 = 1_000_000_000;
const MEMORY_BYTES: usize = 128 << 20;
const TABLE_ELEMENTS: usize = 100_000;
/// For all the findings of a call together, and for any one value that a plugin hands over.
pub const OUTPUT_BYTES: usize = 8 << 20;

/// Why a call failed. It completes "the plugin ...".
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("ran out of fuel: it may be in an endless loop")]
    OutOfFuel,
    /// It passed another limit, broke a rule of the contract or crashed.
    #[error("{0}")]
    Other(String),
}

pub fn call<T>(
    code: &Code,
    session: Session,
    function: impl FnOnce(&Guest, &mut Store<Session>) -> wasmtime::Result<T>,
) -> Result<(T, Session), Fault> {
    let mut store = Store::new(code.engine(), session);
    store.limiter(|session| &mut session.memory);
    store.set_hostcall_fuel(OUTPUT_BYTES);
    let result = store
        .set_fuel(FUEL)
        .and_then(|()| code.instantiate(&mut store))
        .and_then(|instance| function(instance.gpulint_plugin_guest(), &mut store));
    result.map(|value| (value, store.into_data())).map_err(|error| explain(&error))
}

fn explain(error: &wasmtime::Error) -> Fault {
    match (error.downcast_ref::<Fault>(), error.downcast_ref::<Trap>()) {
        (Some(fault), _) => fault.clone(),
        (_, Some(Trap::OutOfFuel)) => Fault::OutOfFuel,
        _ => Fault::Other(format!("crashed: {}", error.root_cause())),
    }
}

/// Counts all of an instance's memories together, and all of its tables.
#[derive(Default)]
pub struct MemoryLimit {
    bytes: usize,
    elements: usize,
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(
        &mut self,
        now: usize,
        wanted: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.bytes = self.bytes.saturating_add(wanted.saturating_sub(now));
        if self.bytes > MEMORY_BYTES {
            bail!(Fault::Other(format!(
                "took more memory than the limit of {} MiB",
                MEMORY_BYTES >> 20
            )));
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        now: usize,
        wanted: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.elements = self.elements.saturating_add(wanted.saturating_sub(now));
        Ok(self.elements <= TABLE_ELEMENTS)
    }
}
