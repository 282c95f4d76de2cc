//! What a server, and not the scene, decides about a world.

use spritecast_values::Error;

use crate::{
    model::{Rules, ScriptBudget, limits},
    passes::scripts::{NoScripts, ScriptRuntime},
};

/// How a server runs a world.
///
/// `threads` and `simd` never change a result. The others do, even within a tick, where scripts run and spawn
/// objects. So an exact replay needs the same values of those.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most objects that the world may hold. A spawn past it fails.
    pub max_objects: usize,
    /// The greatest `script_budget` that a scene or a command may set. A restored world keeps a greater one.
    pub max_script_budget: u32,
    /// The language of the world's scripts. The default refuses every script.
    pub scripts: &'static dyn ScriptRuntime,
    /// Anything but [`Rules::CURRENT`] is for replaying a journal.
    pub rules: Rules,
    /// How many threads a large world may use in a tick.
    pub threads: usize,
    /// The vector instructions to use.
    pub simd: fearless_simd::Level,
}

impl Tuning {
    pub(super) fn check_script_budget(&self, ScriptBudget(budget): ScriptBudget) -> Result<(), Error> {
        let (budget, most) = (budget.get(), self.max_script_budget.max(limits::SCRIPT_BUDGET));
        if budget <= most {
            return Ok(());
        }
        let message = format!("{budget} is past this server's limit of {most}; use less, or raise --max-script-budget");
        Err(Error::limit(message).at("script_budget"))
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            max_objects: limits::OBJECTS,
            max_script_budget: u32::MAX,
            scripts: &NoScripts,
            rules: Rules::CURRENT,
            threads: 1,
            simd: fearless_simd::Level::new(),
        }
    }
}
