//! A kernel's trace in one setting, and how findings speak of it.

use crate::Context;
use gpulint_base::{Finding, Language, RuleInfo};
use gpulint_flow::kernel::trace::{EventId, RegionId, SiteKind};
use gpulint_flow::kernel::worlds::{Setting, World};
use gpulint_flow::kernel::{Memo, Trace};

pub struct Traced<'a, 'pass> {
    pub context: &'a Context<'pass>,
    pub memo: &'a Memo,
    pub trace: &'a Trace,
    pub setting: &'a Setting,
}

impl Traced<'_, '_> {
    pub fn is_cuda(&self) -> bool {
        self.context.is(Language::Cuda)
    }

    /// A finding at an event, with the calls that lead there.
    pub fn finding(&self, rule: &RuleInfo, event: EventId, message: String) -> Finding {
        self.with_calls(self.context.finding(rule, self.trace[event].span, message), event)
    }

    pub fn with_calls(&self, mut finding: Finding, event: EventId) -> Finding {
        for site in self.trace.sites(event).map(|site| &self.trace[site]) {
            if let SiteKind::Call(callee) = site.kind {
                let message = format!("`{}` is called here", self.context.model[callee].name);
                finding = finding.with_related(self.context.locate(site.span), message);
            }
        }
        finding
    }

    /// Adds where the group's size comes from.
    pub fn with_size(&self, finding: Finding, world: &World) -> Finding {
        let Some(span) = self.setting.size_span else { return finding };
        let terms = self.context.terms();
        let message = format!("a {} has {} {}s", terms.group, world.threads(), terms.thread);
        self.context.with_caller(
            finding.with_related(self.context.locate(span), message),
            self.setting.caller,
        )
    }

    pub fn quote(&self, event: EventId) -> String {
        self.context.quote(self.trace[event].span)
    }

    /// `thread 5`, or `work-item (5, 1)`.
    pub fn thread(&self, world: &World, lane: usize) -> String {
        let ([x, y, z], thread) = (world.coordinates(lane), self.context.terms().thread);
        match world.size {
            [_, 1, 1] => format!("{thread} {x}"),
            [_, _, 1] => format!("{thread} ({x}, {y})"),
            _ => format!("{thread} ({x}, {y}, {z})"),
        }
    }

    /// `tile[3][7]`, for an offset in bytes.
    pub fn element(&self, region: RegionId, offset: i64) -> String {
        let region = &self.trace[region];
        if region.lengths.is_empty() && region.bytes.is_some() {
            return region.name.to_string();
        }
        let mut index = offset.div_euclid(region.element_bytes as i64);
        let mut subscripts = String::new();
        for &length in region.lengths.iter().skip(1).rev().filter(|&&length| length > 0) {
            subscripts = format!("[{}]{subscripts}", index % length as i64);
            index /= length as i64;
        }
        format!("{}[{index}]{subscripts}", region.name)
    }
}
