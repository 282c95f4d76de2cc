//! One run: starts three nodes, does random harm to them for a while, and then waits for the world to take writes again.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Instant,
};

use spritecast_engine::FeatureLevel;

use crate::{
    coverage::Coverage,
    defect::Defect,
    executor::{Executor, Millis},
    invariants::{self, Violation},
    node,
    process::{Process, Simulation},
};

/// For how long faults begin.
const FAULTY_TIME: Millis = 20_000;
/// The longest pause or partition.
const LONGEST_FAULT: Millis = 9_000;
/// How long the cluster then gets to answer a write.
const RECOVERY_TIME: Millis = 60_000;
/// How many parts in a thousand a clock may be fast or slow. The lease's margin of 0.2 s in 5 s allows for 20.
const DRIFT: u64 = 19;

#[expect(clippy::disallowed_methods, reason = "only the clock can make the `Instant` from which simulated time counts")]
pub fn simulate(seed: u64, defect: Option<Defect>, is_traced: bool) -> Result<Coverage, Violation> {
    let simulation = Rc::new(Simulation {
        executor: Executor::default(),
        random: RefCell::new(fastrand::Rng::with_seed(seed)),
        defect,
        is_traced,
        world: "main".parse().unwrap(),
        origin: Instant::now(),
        bad_packets: Cell::new([0, 5, 20, 80][seed as usize % 4]),
        bucket: RefCell::default(),
        bucket_number: Cell::new(0),
        assignment: Cell::new(None),
        journal: RefCell::default(),
        processes: RefCell::default(),
        writes_begun: Cell::new(0),
        answered: Cell::new(0),
        coverage: RefCell::default(),
    });
    let outcome = Rc::new(Cell::new(None));
    let (scenario, result) = (run(Rc::clone(&simulation)), Rc::clone(&outcome));
    simulation.executor.spawn_at(0, async move { result.set(Some(scenario.await)) });
    let outcome = loop {
        simulation.executor.step();
        if let Some(outcome) = invariants::check(&simulation).err().map(Err).or(outcome.take()) {
            break outcome;
        }
    };
    simulation.executor.clear();
    simulation.processes.take();
    outcome.map(|()| simulation.coverage.take())
}

async fn run(simulation: Rc<Simulation>) -> Result<(), Violation> {
    let executor = &simulation.executor;
    // The first place always has a node of this release.
    let mut nodes = [0, 1, 2].map(|place| start_process(&simulation, place));
    while executor.now() < FAULTY_TIME {
        executor.sleep_until(executor.now() + simulation.below(5_000)).await;
        do_harm(&simulation, &mut nodes);
    }
    simulation.bad_packets.set(0);
    let last_fault_ends = nodes.iter().map(|node| node.paused_until.get().max(node.cut_off_until.get())).max();
    executor.sleep_until(last_fault_ends.unwrap_or(0)).await;
    let (answered, deadline) = (simulation.answered.get(), executor.now() + RECOVERY_TIME);
    while simulation.answered.get() == answered {
        if executor.now() > deadline {
            return Err(Violation::NoProgress);
        }
        executor.sleep_until(executor.now() + 500).await;
    }
    Ok(())
}

fn start_process(simulation: &Rc<Simulation>, place: usize) -> Rc<Process> {
    let level = if place > 0 && simulation.below(3) == 0 { FeatureLevel::V1 } else { FeatureLevel::V2 };
    let drift = if simulation.has(Defect::ClocksDriftTooFar) { 10 * DRIFT } else { DRIFT };
    let clock_rate = 1_000 - drift + simulation.below(3) * drift;
    // The random part decides which node reconciles.
    let id = (1 + simulation.below(9)) * 100 + simulation.processes.borrow().len() as u64;
    let process = Process::new(simulation, id, level, clock_rate);
    simulation.processes.borrow_mut().push(Rc::clone(&process));
    simulation.trace(format_args!("{} starts at level {level}", process.node.get()));
    node::start(&process);
    process
}

fn do_harm(simulation: &Rc<Simulation>, nodes: &mut [Rc<Process>; 3]) {
    let owner = nodes.iter().position(|node| node.owned.borrow().is_some()).filter(|_| simulation.below(3) > 0);
    let place = owner.unwrap_or_else(|| simulation.below(3) as usize);
    let (victim, end) = (Rc::clone(&nodes[place]), simulation.executor.now() + simulation.below(LONGEST_FAULT));
    let node = victim.node.get();
    match simulation.below(20) {
        0..6 => {
            simulation.trace(format_args!("{node} is paused until {end} ms"));
            victim.paused_until.update(|until| until.max(end));
        }
        6..12 => {
            simulation.trace(format_args!("{node} is cut off until {end} ms"));
            victim.cut_off_until.update(|until| until.max(end));
        }
        12..14 => {
            simulation.trace(format_args!("{node} is killed"));
            victim.is_alive.set(false);
            nodes[place] = start_process(simulation, place);
        }
        14..17 => {
            simulation.trace(format_args!("{node} is told to leave"));
            victim.is_leaving.set(true);
            victim.wake_tasks();
            nodes[place] = start_process(simulation, place);
        }
        17..19 => {
            simulation.trace(format_args!("NATS is away until {end} ms"));
            nodes.iter().for_each(|node| node.cut_off_until.update(|until| until.max(end)));
        }
        _ if simulation.bucket_number.get() == 0 => {
            simulation.trace(format_args!("the lease bucket is lost"));
            simulation.bucket.take();
            simulation.assignment.set(None);
            simulation.bucket_number.set(1);
            simulation.coverage.borrow_mut().lost_buckets += 1;
        }
        _ => {}
    }
}
