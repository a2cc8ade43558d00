mod files;
mod spawn;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rustix::fs::Mode;

use super::{Account, Change, Connection, Exit, Host, Metadata, NewFile, Probe, Process};
use crate::{Error, Result, Watch};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// This machine, as the user who started the run.
pub struct Local;

impl Host for Local {
    fn run(&self, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
        super::remote::make_way_for(process, None, watch)?;
        spawn::run(process, watch)
    }

    fn find_process(&self, handle: &str, _watch: &Watch<'_>) -> Result<Option<i32>> {
        Ok(spawn::find(handle))
    }

    fn account(&self, _watch: &Watch<'_>) -> Result<Arc<Account>> {
        static ACCOUNT: LazyLock<Arc<Account>> = LazyLock::new(|| {
            let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
            let environment = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
            Arc::new(Account { environment, umask: umask(), lifeline: std::process::id() })
        });
        Ok(Arc::clone(&ACCOUNT))
    }

    fn stat(&self, path: &str, probe: Probe, watch: &Watch<'_>) -> Result<Option<Metadata>> {
        watch.check()?;
        files::stat(path, probe, watch).map_err(|cause| watch.explain("examine", path, &cause))
    }

    fn list(&self, path: &str, watch: &Watch<'_>) -> Result<Vec<(String, Metadata)>> {
        watch.check()?;
        files::list(path).map_err(|cause| Error::io("list", path, &cause))
    }

    fn read(&self, path: &str, sink: &mut dyn Write, watch: &Watch<'_>) -> Result<()> {
        let copied = File::open(path).and_then(|file| io::copy(&mut watch.reader(file), sink));
        copied.map(drop).map_err(|cause| watch.explain("read", path, &cause))
    }

    fn create(&self, file: NewFile<'_>, then: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
        let NewFile { path, source, size } = file;
        let file = File::options().write(true).create_new(true).mode(0o600).open(path);
        match file.and_then(|mut file| io::copy(&mut watch.reader(source.take(size)), &mut file)) {
            Ok(copied) if copied == size => self.apply(then, watch),
            Ok(_) => Err(Error::io("write", path, &io::ErrorKind::UnexpectedEof.into())),
            Err(cause) => Err(watch.explain("write", path, &cause)),
        }
    }

    fn apply(&self, changes: &[Change<'_>], _watch: &Watch<'_>) -> Result<()> {
        changes.iter().try_for_each(|change| {
            files::apply(change).map_err(|cause| Error::failed(format!("cannot {}: {cause}", change.describe())))
        })
    }

    fn connect(&self, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection> {
        let failed = |cause| watch.explain("connect to", format_args!("{address}:{port}"), &cause);
        let mut attempt = Err(io::ErrorKind::AddrNotAvailable.into());
        for candidate in (address.trim_matches(['[', ']']), port).to_socket_addrs().map_err(failed)? {
            watch.check()?;
            let left = watch.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            attempt = TcpStream::connect_timeout(&candidate, left.unwrap_or(CONNECT_TIMEOUT).min(CONNECT_TIMEOUT));
            if attempt.is_ok() {
                break;
            }
        }
        let stream = attempt.map_err(failed)?;
        stream.set_nodelay(true).map_err(failed)?;
        Ok(Connection::new(stream, ()))
    }
}

fn umask() -> u32 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let listed = status.lines().find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
    // The portable way to read it changes it for a moment, for every thread.
    listed.unwrap_or_else(|| {
        let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
        rustix::process::umask(mask);
        mask.bits() as _
    })
}
