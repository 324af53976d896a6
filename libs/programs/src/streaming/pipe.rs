//! Feeds a process and drains it at once, so that neither side can block the other for ever.
//!
//! A thread serves each of its three pipes, and a fourth waits for its exit. They all report on
//! one bounded channel to the task's thread, which never waits there without checking whether it
//! has been told to stop.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};
use std::{mem, thread};

use howdah_mapreduce::{Context, Error, Lines, Result, TaskControl, keys};
use howdah_platform::process::{Signal, signal_group, widen_pipe};
use parking_lot::Mutex;

const CHUNK: usize = 128 << 10;
const CHUNKS_IN_FLIGHT: usize = 2;
const CANCEL_CHECK: Duration = Duration::from_millis(50);
/// How long standard error may stay open after the process has exited, held by something it left running.
const STDERR_GRACE: Duration = Duration::from_millis(500);
const STDERR_LINE: u64 = 1000;
const STDERR_TAIL: usize = 20;
/// More standard error than this is neither logged nor taken as a sign of life.
const STDERR_LOGGED: usize = 16 << 20;

enum Message {
    /// A chunk of input has been written, or dropped because the process no longer reads.
    Written(Vec<u8>),
    /// Lines of output, back to back, and where each ends.
    Lines(Vec<u8>, Vec<usize>),
    OutputEnded(io::Result<()>),
    ErrorEnded,
    Exited(io::Result<ExitStatus>),
}

pub(super) struct Pipe {
    /// Lines that wait to be sent.
    pub input: Vec<u8>,
    name: String,
    group: u32,
    control: TaskControl,
    exit_is_failure: bool,
    to_writer: Option<Sender<Vec<u8>>>,
    messages: Receiver<Message>,
    spare: Vec<Vec<u8>>,
    tail: Arc<Mutex<VecDeque<String>>>,
    output_ended: bool,
    error_ended: bool,
    exit: Option<(ExitStatus, Instant)>,
}

impl Pipe {
    /// `name` begins the messages about this process.
    pub fn start(name: String, mut command: Command, context: &Context) -> Result<Self> {
        let exit_is_failure = context.conf().get(keys::STREAM_EXIT_IS_FAILURE)?;
        let prefix = context.conf().get(keys::STREAM_REPORTER_PREFIX)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn().map_err(|error| {
            let program = command.get_program().display();
            Error::program(format!(
                "{name} cannot start {program}: {error}. It must be on the PATH, or a side file: ship it with -files"
            ))
        })?;
        let ((to_writer, chunks), (send, messages)) = (mpsc::channel(), mpsc::sync_channel(4));
        let pipe = Self {
            input: Vec::new(),
            name,
            group: child.id(),
            control: context.control().clone(),
            exit_is_failure,
            to_writer: Some(to_writer),
            messages,
            spare: vec![Vec::new(); CHUNKS_IN_FLIGHT],
            tail: Arc::default(),
            output_ended: false,
            error_ended: false,
            exit: None,
        };
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::program(format!("{} has no pipes", pipe.name)));
        };
        widen_pipe(&stdin);
        widen_pipe(&stdout);
        serve(&send, move |_| Some(Message::Exited(child.wait())))?;
        serve(&send, move |send| write_input(stdin, &chunks, send))?;
        let lines = Lines::new(Lively(stdout, pipe.control.clone()), context.max_record());
        serve(&send, move |send| Some(Message::OutputEnded(read_output(lines, send))))?;
        let (control, tail) = (pipe.control.clone(), pipe.tail.clone());
        serve(&send, move |_| Some(read_errors(stderr, &prefix, &control, &tail)))?;
        Ok(pipe)
    }

    /// Sends the input once there is a chunk of it, and meanwhile hands output lines to `each`.
    #[inline]
    pub fn pump(&mut self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if self.input.len() < CHUNK { Ok(()) } else { self.send(&mut each) }
    }

    /// Ends the input, hands over the rest of the output, and checks how the process exited.
    pub fn finish(mut self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.send(&mut each)?;
        self.to_writer = None;
        while !(self.output_ended && self.has_ended()) {
            self.receive(&mut each)?;
        }
        Ok(())
    }

    fn send(&mut self, each: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let empty = loop {
            match self.spare.pop() {
                Some(empty) => break empty,
                None => self.receive(each)?,
            }
        };
        let chunk = mem::replace(&mut self.input, empty);
        self.to_writer.as_ref().map(|writer| writer.send(chunk));
        Ok(())
    }

    /// Whether the process has exited, and its last words are in.
    fn has_ended(&self) -> bool {
        self.exit.is_some_and(|(_, at)| self.error_ended || at.elapsed() > STDERR_GRACE)
    }

    fn receive(&mut self, each: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.control.check()?;
        let broken = |error| Error::program(format!("{}: {error}", self.name));
        match self.messages.recv_timeout(CANCEL_CHECK) {
            Ok(Message::Written(empty)) => self.spare.push(empty),
            Ok(Message::Lines(bytes, ends)) => {
                ends.into_iter()
                    .try_fold(0, |start, end| each(&bytes[start..end]).map(|()| end))?;
            }
            Ok(Message::OutputEnded(result)) => {
                self.output_ended = result.map(|()| true).map_err(broken)?
            }
            Ok(Message::ErrorEnded) => self.error_ended = true,
            Ok(Message::Exited(status)) => {
                self.exit = Some((status.map_err(broken)?, Instant::now()))
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(broken(io::ErrorKind::BrokenPipe.into()));
            }
        }
        match self.exit {
            Some((status, _)) if !status.success() && self.exit_is_failure && self.has_ended() => {
                Err(self.failure(status))
            }
            _ => Ok(()),
        }
    }

    fn failure(&self, status: ExitStatus) -> Error {
        let how = status.code().map_or_else(
            || format!("was killed by {status}"),
            |code| format!("exited with status {code}"),
        );
        let tail = Vec::from(self.tail.lock().clone()).join("\n");
        let heading = if tail.is_empty() { "" } else { ". Its standard error ends:\n" };
        Error::program(format!("{} {how}{heading}{tail}", self.name))
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        signal_group(self.group, Signal::KILL);
    }
}

/// Does `work` on a thread of its own, and sends its last message.
fn serve(
    send: &SyncSender<Message>,
    work: impl FnOnce(&SyncSender<Message>) -> Option<Message> + Send + 'static,
) -> io::Result<()> {
    let send = send.clone();
    thread::Builder::new().spawn(move || work(&send).map(|last| send.send(last).is_ok())).map(drop)
}

/// A process may stop reading, as `head` does. Whether that is a failure shows in its exit status.
fn write_input(
    stdin: ChildStdin,
    chunks: &Receiver<Vec<u8>>,
    send: &SyncSender<Message>,
) -> Option<Message> {
    let mut stdin = Some(stdin);
    for mut chunk in chunks {
        stdin.take_if(|stdin| stdin.write_all(&chunk).is_err());
        chunk.clear();
        send.send(Message::Written(chunk)).ok()?;
    }
    None
}

/// A stream whose every read is a sign of life.
struct Lively<R>(R, TaskControl);

impl<R: Read> Read for Lively<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1.keep_alive())
    }
}

fn read_output(mut lines: Lines<impl Read>, send: &SyncSender<Message>) -> io::Result<()> {
    loop {
        let (mut bytes, mut ends) = (Vec::with_capacity(CHUNK + CHUNK / 8), Vec::new());
        while bytes.len() + ends.len() < CHUNK
            && let Some(line) = lines.next_line()?
        {
            bytes.extend_from_slice(line);
            ends.push(bytes.len());
        }
        if ends.is_empty() || send.send(Message::Lines(bytes, ends)).is_err() {
            return Ok(());
        }
    }
}

fn read_errors(
    stderr: impl Read,
    prefix: &str,
    control: &TaskControl,
    tail: &Mutex<VecDeque<String>>,
) -> Message {
    let (mut stderr, mut bytes, mut logged) = (BufReader::new(stderr), Vec::new(), 0);
    while stderr.by_ref().take(STDERR_LINE).read_until(b'\n', &mut bytes).is_ok_and(|len| len > 0) {
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_end();
        if line.strip_prefix(prefix).and_then(|report| apply_report(report, control)).is_some() {
            control.keep_alive();
        } else {
            if logged < STDERR_LOGGED {
                logged += bytes.len();
                control.keep_alive();
                let _ = io::stderr().write_all(&bytes);
            }
            let mut tail = tail.lock();
            if tail.len() == STDERR_TAIL {
                tail.pop_front();
            }
            tail.push_back(line.into());
        }
        bytes.clear();
    }
    Message::ErrorEnded
}

/// Takes `counter:GROUP,NAME,AMOUNT` and `status:TEXT`.
fn apply_report(report: &str, control: &TaskControl) -> Option<()> {
    match report.split_once(':')? {
        ("status", status) => control.set_status(status.trim()),
        ("counter", counter) => {
            let [group, name, amount] = counter.trim().split(',').collect::<Vec<_>>()[..] else {
                return None;
            };
            control.count(group, name, amount.trim().parse().ok()?);
        }
        _ => return None,
    }
    Some(())
}
