//! What Python code has said of each class, module and code object. Each is asked about once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCFunction, PyString, PyType};
use pyo3::{ffi, intern};

/// A program that makes classes or functions without end makes a cache start again at this size.
const MOST_ENTRIES: usize = 50_000;

pub struct Cache<K, V>(LazyLock<Mutex<HashMap<K, V, ahash::RandomState>>>);

impl<K: Hash + Eq, V> Cache<K, V> {
    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    /// No Python code may run under the lock, which rules out dropping an entry.
    pub fn lock(&self) -> MutexGuard<'_, HashMap<K, V, ahash::RandomState>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn insert(&self, key: K, value: V) {
        if self.lock().len() >= MOST_ENTRIES {
            self.clear();
        }
        let _replaced = self.lock().insert(key, value);
    }

    pub fn clear(&self) {
        let _entries = std::mem::take(&mut *self.lock());
    }
}

/// The Python module that answers the questions, and checks each operation.
pub fn handler(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static HANDLER: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("exactcmp._watch.tracing").map(Bound::unbind);
    Ok(HANDLER.get_or_try_init(py, import)?.bind(py))
}

/// How an operand or a function takes part in an operation. `values.Role` has the same order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The user's own, whose insides are traced.
    User,
    /// Gives out only what was put in, as a list does.
    Container,
    Standard,
    Library,
}

fn role(number: usize) -> Role {
    [Role::User, Role::Container, Role::Standard, Role::Library][number.min(3)]
}

pub struct Class {
    pub role: Role,
    pub is_buffer: bool,
    /// Whether it is an iterator that draws from others, as `zip` is.
    pub wraps_iterators: bool,
    pub opener: Option<Py<PyAny>>,
    /// Whether its objects are functions or methods, whose role is that of where they come from.
    is_function: bool,
    _class: Py<PyType>,
}

pub static CLASSES: Cache<usize, Arc<Class>> = Cache::new();
pub static MODULES: Cache<String, Role> = Cache::new();

pub fn class_of(class: &Bound<PyType>) -> PyResult<Arc<Class>> {
    if let Some(known) = CLASSES.lock().get(&(class.as_ptr() as usize)) {
        return Ok(known.clone());
    }
    let answer = handler(class.py())?.call_method1("describe_class", (class,))?;
    let (number, is_buffer, wraps_iterators, opener, is_function) = answer.extract()?;
    let _class = class.clone().unbind();
    let known = Arc::new(Class {
        role: role(number),
        is_buffer,
        wraps_iterators,
        opener,
        is_function,
        _class,
    });
    CLASSES.insert(class.as_ptr() as usize, known.clone());
    Ok(known)
}

/// The role of what is called. A method of an object has that object's role.
pub fn role_of_callee(callee: &Bound<PyAny>) -> PyResult<Role> {
    let py = callee.py();
    if let Ok(class) = callee.cast::<PyType>() {
        // `list(x)` may draw converted values from `x`.
        let role = class_of(class)?.role;
        return Ok(if role == Role::Container { Role::Standard } else { role });
    }
    let class = class_of(&callee.get_type())?;
    if !class.is_function {
        return Ok(class.role);
    }
    let module = callee.getattr(intern!(py, "__module__"))?;
    let Ok(module) = module.cast::<PyString>() else {
        if !callee.is_instance_of::<PyCFunction>() {
            return Ok(Role::User);
        }
        // SAFETY: it is a built-in function, whose `self` is null or alive.
        let owner = unsafe { ffi::PyCFunction_GetSelf(callee.as_ptr()) };
        let owner = unsafe { Bound::from_borrowed_ptr_or_opt(py, owner) };
        return owner.map_or(Ok(Role::Library), |it| Ok(class_of(&it.get_type())?.role));
    };
    if let Some(known) = MODULES.lock().get(module.to_str()?) {
        return Ok(*known);
    }
    let known = role(handler(py)?.call_method1("role_of_module", (module,))?.extract()?);
    MODULES.insert(module.to_str()?.to_owned(), known);
    Ok(known)
}
