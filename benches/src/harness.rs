//! Runs one criterion benchmark per case, with the peers timed between its iterations.
//!
//! A shared machine changes speed from one second to the next, so two benchmarks run one after the
//! other give a poor ratio. Here a criterion iteration is a round in which exactcmp and then each
//! peer take a turn of a few milliseconds. Criterion is given exactcmp's time per call, and the
//! report is given everyone's median over the same rounds.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};

use crate::report::{Report, Times};

/// A turn repeats a quick call for about this long.
const TURN: Duration = Duration::from_millis(2);
/// A quicker call first runs untimed, to refill the caches after the turn before it.
const CACHE_SENSITIVE: Duration = Duration::from_millis(10);
/// A last-level cache that keeps only evicted lines takes more than one pass to refill.
const WARMING_CALLS: u32 = 3;
/// A slower peer takes a turn in every fourth round only.
const SLOW: Duration = Duration::from_millis(150);

/// Something to time, whose answer has been checked.
pub struct Contender<'a> {
    rows: usize,
    time_calls: Box<dyn FnMut(u32) -> Duration + 'a>,
    latest_call: Duration,
    ns_per_row: Vec<f64>,
}

impl<'a> Contender<'a> {
    /// Passes the first answer of `call` to `check`. Dropping an answer is part of a call's time.
    pub fn checked<T>(rows: usize, call: impl Fn() -> T + 'a, check: impl FnOnce(T)) -> Self {
        let start = Instant::now();
        let answer = call();
        let first_call = start.elapsed();
        check(answer);
        Self::self_timed(rows, first_call, move |calls| {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(black_box(&call)());
            }
            start.elapsed()
        })
    }

    /// `time_calls` makes that many calls and gives their total time.
    pub fn self_timed(
        rows: usize,
        first_call: Duration,
        time_calls: impl FnMut(u32) -> Duration + 'a,
    ) -> Self {
        Self {
            rows,
            time_calls: Box::new(time_calls),
            latest_call: first_call,
            ns_per_row: Vec::new(),
        }
    }

    /// Whichever of two forms of a peer is faster in a short trial.
    #[allow(dead_code, reason = "not every benchmark has such a peer")]
    pub fn faster_of(mut self, mut other: Self) -> Self {
        for _ in 0..3 {
            self.take_turn();
            other.take_turn();
        }
        let mut faster = if self.median() <= other.median() { self } else { other };
        faster.ns_per_row.clear();
        faster
    }

    fn take_turn(&mut self) -> Duration {
        if self.latest_call < CACHE_SENSITIVE {
            self.latest_call = (self.time_calls)(WARMING_CALLS) / WARMING_CALLS;
        }
        let calls = (TURN.as_nanos() / self.latest_call.as_nanos().max(1)).max(1) as u32;
        let total = (self.time_calls)(calls);
        self.ns_per_row.push(total.as_nanos() as f64 / f64::from(calls) / self.rows as f64);
        self.latest_call = total / calls;
        self.latest_call
    }

    fn median(&mut self) -> f64 {
        let times = &mut self.ns_per_row;
        times.sort_by(f64::total_cmp);
        (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2.0
    }
}

/// What exactcmp is measured against, and its name.
pub type Peer<'a> = (&'static str, Contender<'a>);

/// One benchmark. Its ID is `group/name/operator`.
pub struct Case {
    pub group: &'static str,
    pub name: String,
    pub operator: String,
    pub rows: usize,
    /// Cases of one job share a row of the report.
    pub job: String,
    pub measurement_time: Duration,
}

pub struct Harness {
    criterion: Criterion,
    pub report: Report,
}

impl Harness {
    pub fn from_args() -> Self {
        let criterion = Criterion::default()
            .sample_size(10)
            .warm_up_time(Duration::from_millis(1))
            .nresamples(1001)
            .without_plots()
            .configure_from_args();
        Self { criterion, report: Report::default() }
    }

    /// Measures a case if criterion's filter selects it. Only then is `prepare` called.
    pub fn measure<'a>(
        &mut self,
        case: Case,
        prepare: impl Fn() -> (Contender<'a>, Vec<Peer<'a>>),
    ) {
        let mut prepared = None;
        let mut round = 0_u64;
        let mut group = self.criterion.benchmark_group(case.group);
        group
            .sampling_mode(SamplingMode::Flat)
            .measurement_time(case.measurement_time)
            .throughput(Throughput::Elements(case.rows as u64))
            .bench_function(format!("{}/{}", case.name, case.operator), |bencher| {
                let (subject, peers) = prepared.get_or_insert_with(&prepare);
                bencher.iter_custom(|rounds| {
                    let mut total = Duration::ZERO;
                    for _ in 0..rounds {
                        // Whoever follows the last peer finds the caches coldest, so take turns.
                        let lead = peers.len().min(usize::from(round % 2 == 1));
                        let (before, after) = peers.split_at_mut(lead);
                        take_turns(before, round);
                        total += subject.take_turn();
                        take_turns(after, round);
                        round += 1;
                    }
                    total
                });
            });
        group.finish();

        let Some((mut subject, peers)) = prepared else {
            return;
        };
        for (name, mut peer) in peers {
            let times = Times { ours: subject.median(), peer: peer.median() };
            self.report.add(&case.job, name, &case.operator, times);
        }
    }
}

fn take_turns(peers: &mut [Peer], round: u64) {
    for (_, contender) in peers {
        if contender.latest_call < SLOW || round.is_multiple_of(4) {
            contender.take_turn();
        }
    }
}
