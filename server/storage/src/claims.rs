//! Fencing within one process: of all who have claimed a world, only the last may write to it.

use std::{collections::HashMap, sync::Mutex};

use spritecast_engine::spec::Name;
use spritecast_runtime::lock;

/// The right to write one world, until the world is claimed again.
#[derive(Clone)]
pub(crate) struct FencingToken {
    world: Name,
    number: u64,
}

impl FencingToken {
    pub fn world(&self) -> &Name {
        &self.world
    }
}

/// The current token of each claimed world.
#[derive(Default)]
pub(crate) struct Claims(Mutex<Table>);

#[derive(Default)]
struct Table {
    current: HashMap<Name, u64>,
    last_number: u64,
}

impl Claims {
    /// Issues a token for a world, which invalidates all earlier tokens for that world.
    pub fn claim(&self, world: &Name) -> FencingToken {
        let mut table = lock(&self.0);
        table.last_number += 1;
        let number = table.last_number;
        table.current.insert(world.clone(), number);
        FencingToken { world: world.clone(), number }
    }

    pub fn is_current(&self, token: &FencingToken) -> bool {
        lock(&self.0).current.get(&token.world) == Some(&token.number)
    }

    /// Forgets the token's world, unless it has been claimed again.
    pub fn release(&self, token: &FencingToken) {
        let mut table = lock(&self.0);
        if table.current.get(&token.world) == Some(&token.number) {
            table.current.remove(&token.world);
        }
    }
}
