//! Follows the user's code from instruction to instruction.
//!
//! A *site* is an instruction that can turn one value into another, such as a call. Before it runs,
//! its operands are on the frame's stack, and at the next instruction so is its result. An operation
//! that involves a library goes to Python code. One of plain Python does only if it has suspects.

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use exactcmp::internal::SAFE_DIGITS;
use pyo3::ffi::{self, PyObject};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyFloat, PyInt, PyString, PyTuple};

use super::classes::{CLASSES, Cache, MODULES, Role, class_of, handler, role_of_callee};
use super::copies::MOST_COPIED;
use super::frames::{self, Frame};
use super::suspects::find_suspects;
use super::walk::Numbers;
use crate::runtime::errors::catching_panics;
use crate::runtime::interrupt::is_main_thread;

/// A site is switched off after this many runs in a row on plain values, none of which was large or
/// became a float. That keeps a hot loop fast.
const QUIET_RUNS: u32 = 10_000;

/// The fields of `sites.Site` that the tracer needs.
#[derive(FromPyObject)]
struct Layout {
    kind: String,
    start: usize,
    /// Where it may end. It has a result only at the first.
    ends: Vec<usize>,
    first_slot: usize,
    slots: usize,
    result_slot: Option<usize>,
    /// Whether an error at its end is caught as one from the site itself would be.
    can_raise: bool,
    file: String,
    lines: Vec<c_int>,
}

struct Site {
    layout: Layout,
    /// The first letter of its `sites.SiteKind`, such as `c` for a call.
    kind: u8,
    object: Py<PyAny>,
    quiet_runs: AtomicU32,
}

impl Site {
    fn is_on(&self) -> bool {
        self.quiet_runs.load(Relaxed) < QUIET_RUNS
    }

    fn count(&self, is_quiet: bool) {
        let runs = if is_quiet { self.quiet_runs.load(Relaxed) + 1 } else { 0 };
        self.quiet_runs.store(runs, Relaxed);
        if runs == QUIET_RUNS
            && let Some(&line) = self.layout.lines.first()
        {
            switched_off().push((self.layout.file.clone(), line));
        }
    }
}

/// The sites that begin or end at each instruction, and on each line. A library's code has none.
pub struct Code {
    by_instruction: Vec<Vec<Arc<Site>>>,
    by_line: Vec<Vec<Arc<Site>>>,
    first_line: c_int,
    object: Py<PyAny>,
}

impl Code {
    pub fn has_sites(&self) -> bool {
        !self.by_line.is_empty()
    }

    pub fn is_on_at(&self, line: c_int) -> bool {
        let sites = self.by_line.get((line - self.first_line).max(0) as usize);
        sites.is_some_and(|sites| sites.iter().any(|it| it.is_on()))
    }
}

/// An operation that has begun. It holds either Python's `Operation`, or plain operands.
struct Running {
    frame: *mut Frame,
    site: Arc<Site>,
    operation: Option<Py<PyAny>>,
    operands: Option<Py<PyTuple>>,
    /// What the user's callbacks gave it, and the last thing that an engine handed over.
    given: Numbers,
    handed: Option<Py<PyAny>>,
    has_inner_finding: bool,
}

thread_local! {
    static RUNNING: RefCell<Vec<Running>> = const { RefCell::new(Vec::new()) };
    static LAST_CODE: RefCell<Option<(usize, Arc<Code>)>> = const { RefCell::new(None) };
    /// An error that waits for an instruction at which it can be raised.
    static DEFERRED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}
static CODES: Cache<usize, Arc<Code>> = Cache::new();
/// The next instruction must run with no tracer set.
pub static WANTS_PAUSE: AtomicBool = AtomicBool::new(false);
/// Counts the starts and stops, so that no thread uses what it cached before one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static OPERATIONS: AtomicUsize = AtomicUsize::new(0);
static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);

/// The file and line of each site that was switched off.
fn switched_off() -> MutexGuard<'static, Vec<(String, c_int)>> {
    static PLACES: Mutex<Vec<(String, c_int)>> = Mutex::new(Vec::new());
    PLACES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn object(py: Python<'_>, frame: *mut Frame) -> Bound<'_, PyAny> {
    // SAFETY: the frame is running.
    unsafe { Bound::from_borrowed_ptr(py, frame.cast()) }
}

/// Runs work that may call Python code. The interpreter must not shut down during it.
fn attached<T>(work: impl FnOnce(Python) -> PyResult<T>) -> PyResult<T> {
    THREADS_INSIDE.fetch_add(1, Relaxed);
    let outcome = Python::attach(work);
    THREADS_INSIDE.fetch_sub(1, Relaxed);
    outcome
}

fn read_code(py: Python, frame: *mut Frame) -> PyResult<Arc<Code>> {
    let answer = handler(py)?.call_method1("sites_of", (object(py, frame),))?;
    let (object, first_line, sites): (Py<PyAny>, c_int, Vec<Bound<PyAny>>) = answer.extract()?;
    let mut code = Code { by_instruction: vec![], by_line: vec![], first_line, object };
    for object in sites {
        let layout: Layout = object.extract()?;
        let kind = layout.kind.as_bytes()[0];
        let site = Arc::new(Site { layout, kind, object: object.unbind(), quiet_runs: 0.into() });
        let add = |table: &mut Vec<Vec<_>>, at: usize| {
            table.resize(table.len().max(at + 1), vec![]);
            table[at].push(site.clone());
        };
        let Layout { start, ends, lines, .. } = &site.layout;
        ends.iter().chain([start]).for_each(|&at| add(&mut code.by_instruction, at));
        lines.iter().for_each(|line| add(&mut code.by_line, (line - first_line).max(0) as usize));
    }
    let code = Arc::new(code);
    CODES.insert(code.object.as_ptr() as usize, code.clone());
    Ok(code)
}

/// Calls `look` with the frame's sites. `look` must run no Python code.
#[inline]
pub fn with_code<T>(
    code: *mut PyObject,
    frame: *mut Frame,
    look: impl Fn(&Code) -> T,
) -> PyResult<T> {
    let generation = GENERATION.load(Relaxed);
    let cached = LAST_CODE.with_borrow(|last| match last {
        Some((when, last)) if *when == generation && last.object.as_ptr() == code => {
            Some(look(last))
        }
        _ => None,
    });
    if let Some(answer) = cached {
        return Ok(answer);
    }
    if LAST_CODE.with_borrow(|last| last.as_ref().is_some_and(|last| last.0 != generation)) {
        RUNNING.take();
    }
    let known = CODES.lock().get(&(code as usize)).cloned();
    let known = known.map_or_else(|| attached(|py| read_code(py, frame)), Ok)?;
    let answer = look(&known);
    LAST_CODE.set(Some((generation, known)));
    Ok(answer)
}

/// Takes the frame's operation, and drops those inside it, which an exception must have ended.
fn take_running(frame: *mut Frame) -> Vec<Running> {
    RUNNING.with_borrow_mut(|all| match all.iter().rposition(|it| it.frame == frame) {
        Some(at) => all.split_off(at),
        None => vec![],
    })
}

/// Whether a value is too small for any float to lose it, or to be what a float lost.
fn is_small(value: &Bound<PyAny>) -> bool {
    if let Ok(float) = value.cast::<PyFloat>() {
        return float.value().abs() < (1_u64 << 53) as f64;
    }
    let is_short = || value.extract::<i32>().is_ok_and(|it| it.unsigned_abs() < 1 << 24);
    value.is_none() || (value.is_instance_of::<PyInt>() && is_short())
}

/// Passes values between an operation and code that runs within it: the arguments of the user's
/// callback, what that returns, or what an engine hands over.
fn exchange(py: Python, frame: *mut Frame, site: &Site, values: Vec<Bound<PyAny>>) -> PyResult<()> {
    let enclosing =
        RUNNING.with_borrow_mut(|all| all.pop_if(|it| it.operation.is_some() || site.kind == b'h'));
    site.count(enclosing.is_none() && site.kind != b'h');
    let Some(mut enclosing) = enclosing else { return Ok(()) };
    let pass = || {
        if values.iter().all(is_small) {
            return Ok(false);
        }
        let values = PyTuple::new(py, values)?.into_any();
        if site.kind == b'r' {
            enclosing.given.add(&values)?;
        } else if site.kind == b'h' {
            let parts =
                handler(py)?.call_method1("handed_over", (object(py, frame), values))?.unbind();
            enclosing
                .handed
                .replace(parts)
                .map_or(Ok(()), |earlier| enclosing.given.add(earlier.bind(py)))?;
        } else if find_suspects(&values, py.None().bind(py), false, false)?.0.is_some() {
            let arguments = (&enclosing.operation, object(py, frame), values);
            return handler(py)?.call_method1(intern!(py, "called_back"), arguments)?.is_truthy();
        }
        Ok(false)
    };
    let has_found = { pass }();
    RUNNING.with_borrow_mut(|all| all.push(enclosing));
    settle(has_found)
}

/// Takes a check's answer. After a finding, the operations around it would only repeat it.
fn settle(has_found: PyResult<bool>) -> PyResult<()> {
    if *has_found.as_ref().unwrap_or(&true) {
        RUNNING.with_borrow_mut(|all| all.iter_mut().for_each(|it| it.has_inner_finding = true));
    }
    has_found.map(drop)
}

fn begin(py: Python, frame: *mut Frame, site: &Arc<Site>) -> PyResult<()> {
    let Layout { first_slot, slots, .. } = site.layout;
    // SAFETY: `sites.py` has worked out which slots are in use at this instruction.
    let slots = (first_slot..first_slot + slots).map(|at| unsafe { frames::slot(py, frame, at) });
    let operands: Vec<_> = slots.flatten().collect();
    if matches!(site.kind, b'e' | b'r' | b'h') {
        return exchange(py, frame, site, operands);
    }
    // `float` of a short value loses nothing. The site stays on, since a later value may be long.
    if let [function, operand] = &operands[..]
        && function.is(py.get_type::<PyFloat>())
        && (is_small(operand)
            || operand
                .cast::<PyString>()
                .is_ok_and(|it| it.len().is_ok_and(|length| length <= SAFE_DIGITS)))
    {
        OPERATIONS.fetch_add(1, Relaxed);
        return Ok(());
    }
    let class_at = |at: usize| class_of(&operands[at.min(operands.len() - 1)].get_type());
    let is_call = site.kind == b'c';
    let mut role = match site.kind {
        b'c' => match role_of_callee(&operands[0])? {
            // A built-in method that is not bound yet has the role of its first argument.
            Role::Container if !operands[0].is_instance_of::<PyCFunction>() => class_at(1)?.role,
            role => role,
        },
        // What comes from data or an iterator matters only if it has suspects, or is opaque.
        b'g' => match class_at(0)? {
            class
                if class.wraps_iterators
                    && !handler(py)?
                        .call_method1(intern!(py, "may_convert"), (&operands[0],))?
                        .is_truthy()? =>
            {
                Role::Container
            }
            class if class.opener.is_some() || is_iterator(&operands[0]) => {
                class.role.min(Role::Standard)
            }
            class => class.role,
        },
        b's' if class_at(1)?.is_buffer && is_small(&operands[0]) => Role::User,
        b's' => class_at(1)?.role,
        _ if operands.iter().all(|it| is_small(it) || it.is_instance_of::<PyString>()) => {
            Role::User
        }
        // Such as `+` of two lists.
        _ if class_at(0)?.role == Role::Container && class_at(1)?.role != Role::Library => {
            Role::User
        }
        _ => Role::Standard,
    };
    if site.kind == b'o' || (is_call && role != Role::User) {
        for operand in operands.iter().skip(usize::from(is_call)).filter(|it| !is_small(it)) {
            // A container converts nothing itself, but may draw its items from a `map`.
            let counts = role != Role::Container || is_iterator(operand);
            if counts && class_of(&operand.get_type())?.role == Role::Library {
                role = Role::Library;
            }
        }
    }
    if role <= Role::Container {
        OPERATIONS.fetch_add(1, Relaxed);
        site.count(true);
        return Ok(());
    }
    let operands = PyTuple::new(py, operands)?;
    let (mut operation, mut kept) = (None, None);
    if role == Role::Library {
        site.count(false);
        let arguments = (&site.object, object(py, frame), operands);
        operation = handler(py)?.call_method1(intern!(py, "begin"), arguments)?.extract()?;
        // Python code gives no operation for `array.resize`, which fails if the array is held.
        if operation.is_none() && py.version_info() < (3, 12) && is_main_thread(py) {
            WANTS_PAUSE.store(true, Relaxed);
            return Ok(());
        }
    } else {
        kept = Some(operands.unbind());
    }
    let (site, given) = (site.clone(), Numbers::with_room(MOST_COPIED));
    let running = Running {
        frame,
        site,
        operation,
        operands: kept,
        given,
        handed: None,
        has_inner_finding: false,
    };
    RUNNING.with_borrow_mut(|all| all.push(running));
    Ok(())
}

fn end(py: Python, running: Running) -> PyResult<()> {
    let Running { frame, site, mut operation, operands, given, handed, has_inner_finding } =
        running;
    OPERATIONS.fetch_add(1, Relaxed);
    // SAFETY: the site has just put its result there.
    let result = site.layout.result_slot.and_then(|at| unsafe { frames::slot(py, frame, at) });
    let result = result.unwrap_or_else(|| py.None().into_bound(py));
    if let Some(operands) = operands.map(|it| it.into_bound(py)) {
        // Text that comes from a file was not formatted here.
        let takes_text = site.kind != b'g' && !operands.iter().any(|it| is_iterator(&it));
        let class = (!is_small(&result)).then(|| class_of(&result.get_type())).transpose()?;
        let class = class.filter(|class| class.role == Role::Library);
        let is_column = class.is_some();
        let is_opaque = site.kind == b'g' && class.is_some_and(|class| class.opener.is_none());
        let takes_integers = site.kind == b'c' || is_column;
        let (suspects, has_floats) = find_suspects(&result, &operands, takes_integers, takes_text)?;
        let converts = has_floats && site.kind != b'g';
        site.count(suspects.is_none() && !converts && !is_column && handed.is_none());
        if suspects.is_some() || handed.is_some() || is_opaque {
            let arguments = (&site.object, object(py, frame), operands);
            operation = handler(py)?.call_method1(intern!(py, "begin"), arguments)?.extract()?;
        }
    }
    let Some(operation) = operation else { return Ok(()) };
    let given = (!given.cells.is_empty()).then_some(given);
    let arguments = (operation, result, given, handed, has_inner_finding);
    settle(handler(py)?.call_method1(intern!(py, "end"), arguments).and_then(|it| it.is_truthy()))
}

fn is_iterator(value: &Bound<PyAny>) -> bool {
    // SAFETY: the value is alive.
    unsafe { ffi::PyIter_Check(value.as_ptr()) != 0 }
}

/// Handles the moment before an instruction, and returns whether any site still needs it.
pub fn at_instruction(code: *mut PyObject, frame: *mut Frame, at: usize) -> PyResult<bool> {
    let (is_needed, starting, ending) = with_code(code, frame, |code| {
        let sites = code.by_instruction.get(at).map_or(&[][..], Vec::as_slice);
        let mut on = sites.iter().filter(|site| site.is_on());
        let ending = sites.iter().find(|site| site.layout.ends.first() == Some(&at));
        let is_needed = on.clone().next().is_some();
        (is_needed, on.find(|site| site.layout.start == at).cloned(), ending.map(Arc::as_ptr))
    })?;
    if !is_needed || (starting.is_none() && RUNNING.with_borrow(Vec::is_empty)) {
        return Ok(is_needed);
    }
    attached(|py| {
        let ended = take_running(frame).into_iter().next();
        if let Some(running) = ended.filter(|it| Some(Arc::as_ptr(&it.site)) == ending) {
            let can_raise = running.site.layout.can_raise;
            if let Err(error) = or_gap(py, frame, || end(py, running)) {
                DEFERRED.set(Some(error));
            }
            if can_raise {
                raise_deferred()?;
            }
        }
        or_gap(py, frame, || starting.map_or(Ok(()), |site| begin(py, frame, &site)))?;
        Ok(true)
    })
}

/// Lets Python code decide whether an error is for the program, or is a check that failed.
fn or_gap(py: Python, frame: *mut Frame, step: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    catching_panics(step).or_else(|error| {
        let arguments = (error.into_value(py), object(py, frame));
        handler(py)?.call_method1("failed", arguments).map(drop)
    })
}

#[pyfunction]
pub fn raise_deferred() -> PyResult<()> {
    DEFERRED.take().map_or(Ok(()), Err)
}

/// Lets go of the operands of an operation that has raised an exception.
pub fn abandon(frame: *mut Frame) {
    if RUNNING.with_borrow(|all| all.iter().any(|it| it.frame == frame)) {
        _ = attached(|_| Ok(take_running(frame).len()));
    }
}

/// Forgets all that was learnt of code and classes.
pub fn forget() {
    GENERATION.fetch_add(1, Relaxed);
    CODES.clear();
    CLASSES.clear();
    MODULES.clear();
    drop((RUNNING.take(), LAST_CODE.take()));
}

/// How many operations were seen since the last call, and which places were switched off.
#[pyfunction]
pub fn take_counts() -> (usize, Vec<(String, c_int)>) {
    (OPERATIONS.swap(0, Relaxed), std::mem::take(&mut switched_off()))
}

#[pyfunction]
pub fn threads_in_checks() -> usize {
    THREADS_INSIDE.load(Relaxed)
}
