//! CPython as a contender: a child process that holds the same values in two lists.

use std::cell::RefCell;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use arrow_array::BooleanArray;
use arrow_buffer::BooleanBuffer;
use num_bigint::BigInt;

use crate::harness::Contender;
use crate::oracle::{Answers, Op};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cpython_loop.py");

pub const CPYTHON: &str = "CPython's loop";

pub struct CPython {
    child: Child,
    pipes: RefCell<(BufWriter<ChildStdin>, BufReader<ChildStdout>)>,
}

impl CPython {
    pub fn start(floats: &[f64], integers: impl Iterator<Item = BigInt>) -> Self {
        let mut child = Command::new("python3")
            .args([SCRIPT, &floats.len().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("python3 on the PATH");
        let mut input = BufWriter::new(child.stdin.take().expect("a piped stdin"));
        let output = BufReader::new(child.stdout.take().expect("a piped stdout"));
        send_columns(&mut input, floats, integers).expect("CPython reads the columns");
        Self { child, pipes: RefCell::new((input, output)) }
    }

    pub fn contender(&self, op: Op, answers: &Answers) -> Contender<'_> {
        let mut bytes = vec![0; answers.rows()];
        self.ask(&format!("answer {op}"), &mut bytes);
        let values = BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] == 1);
        answers.check("CPython", op, &BooleanArray::new(values, None));

        let time_calls = move |calls| {
            let mut nanoseconds = [0; 8];
            self.ask(&format!("time {op} {calls}"), &mut nanoseconds);
            Duration::from_nanos(u64::from_le_bytes(nanoseconds))
        };
        Contender::self_timed(answers.rows(), time_calls(1), time_calls)
    }

    fn ask(&self, request: &str, reply: &mut [u8]) {
        let (input, output) = &mut *self.pipes.borrow_mut();
        writeln!(input, "{request}")
            .and_then(|()| input.flush())
            .and_then(|()| output.read_exact(reply))
            .expect("a reply from CPython");
    }
}

fn send_columns(
    input: &mut impl Write,
    floats: &[f64],
    mut integers: impl Iterator<Item = BigInt>,
) -> io::Result<()> {
    input.write_all(bytemuck::cast_slice(floats))?;
    integers.try_for_each(|integer| writeln!(input, "{integer:x}"))?;
    input.flush()
}

impl Drop for CPython {
    fn drop(&mut self) {
        // Either call fails only if the child has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
