//! Listening, waking readers less often, and sending files without copying them.

use std::fs::File;
use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::io::Interest;

const BACKLOG: i32 = 4096;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Listens on a port, or on a free one if it is 0. The error names the address and the cure.
/// Accepted sockets have Nagle's algorithm off.
pub fn listen_blocking(host: &str, port: u16) -> io::Result<TcpListener> {
    let bind = |address: SocketAddr| {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        socket.set_tcp_nodelay(true)?;
        socket.bind(&address.into())?;
        socket.listen(BACKLOG)?;
        Ok(socket.into())
    };
    let address = (host, port).to_socket_addrs().and_then(|mut addresses| {
        addresses.next().ok_or_else(|| io::ErrorKind::AddrNotAvailable.into())
    });
    address.and_then(bind).map_err(|error: io::Error| {
        let in_use = error.kind() == io::ErrorKind::AddrInUse;
        let cure =
            if in_use { ". Stop the program that has the port, or choose another" } else { "" };
        io::Error::new(error.kind(), format!("cannot listen on {host}:{port}: {error}{cure}"))
    })
}

/// [`listen_blocking`], for use within a tokio runtime.
pub fn listen(host: &str, port: u16) -> io::Result<tokio::net::TcpListener> {
    let listener = listen_blocking(host, port)?;
    listener.set_nonblocking(true)?;
    tokio::net::TcpListener::from_std(listener)
}

/// The next connection. A failure is most likely for want of descriptors, which only time cures, so
/// it is reported and tried again.
pub async fn accept(
    listener: &tokio::net::TcpListener,
    report: impl Fn(io::Error),
) -> (tokio::net::TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => report(error),
        }
        tokio::time::sleep(ACCEPT_PAUSE).await;
    }
}

/// Lets a socket leave its reader asleep until this many bytes are unread, or the peer closes it.
/// A reader is woken at once if that many are there already. Where the system cannot do that, this
/// fails, and every byte wakes the reader.
#[allow(unsafe_code)]
pub fn wake_reader_at(socket: &tokio::net::TcpStream, bytes: usize) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if *HAS_LOW_WATER_MARK {
        use std::os::fd::AsRawFd;
        let bytes = libc::c_int::try_from(bytes).unwrap_or(libc::c_int::MAX);
        let (value, length) = ((&raw const bytes).cast(), size_of_val(&bytes) as libc::socklen_t);
        // SAFETY: `value` points to `length` bytes, and `socket` keeps the descriptor open.
        let status = unsafe {
            libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_RCVLOWAT, value, length)
        };
        return if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    }
    let _ = (socket, bytes);
    Err(io::ErrorKind::Unsupported.into())
}

/// Before Linux 4.18, to lower the mark woke nobody.
#[cfg(target_os = "linux")]
static HAS_LOW_WATER_MARK: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let numbers =
        release.split(|c: char| !c.is_ascii_digit()).map_while(|it| it.parse::<u32>().ok());
    numbers.ge([4, 18])
});

/// Sends `bytes` on a blocking socket, letting them wait to share a segment with what the caller
/// must send next.
pub fn send_ahead(socket: &std::net::TcpStream, mut bytes: &[u8]) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let flags = rustix::net::SendFlags::MORE | rustix::net::SendFlags::NOSIGNAL;
    #[cfg(not(target_os = "linux"))]
    let flags = rustix::net::SendFlags::empty();
    while !bytes.is_empty() {
        let sent = rustix::io::retry_on_intr(|| rustix::net::send(socket, bytes, flags))?;
        bytes = &bytes[sent..];
    }
    Ok(())
}

/// Sends exactly `length` bytes of `file`, from `offset`, on a blocking socket.
pub fn send_file_blocking(
    socket: &std::net::TcpStream,
    file: &File,
    offset: u64,
    length: u64,
) -> io::Result<()> {
    let mut sent = 0;
    while sent < length {
        match send_some(socket, file, offset + sent, length - sent) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => sent += result?,
        }
    }
    Ok(())
}

/// Sends exactly `length` bytes of `file`, from `offset`. A read that misses the page cache
/// blocks the calling thread.
pub async fn send_file(
    socket: &tokio::net::TcpStream,
    file: &File,
    offset: u64,
    length: u64,
) -> io::Result<()> {
    let mut sent = 0;
    while sent < length {
        let send = || send_some(socket, file, offset + sent, length - sent);
        sent += socket.async_io(Interest::WRITABLE, send).await?;
    }
    Ok(())
}

/// Sends at least one byte and at most `length`.
fn send_some(
    socket: impl std::os::fd::AsFd,
    file: &File,
    offset: u64,
    length: u64,
) -> io::Result<u64> {
    #[cfg(target_os = "linux")]
    let sent =
        rustix::fs::sendfile(socket, file, Some(&mut { offset }), length.min(1 << 30) as usize)?;
    #[cfg(not(target_os = "linux"))]
    let sent = {
        let mut buffer = [0; 64 * 1024];
        let wanted = length.min(buffer.len() as u64) as usize;
        let read = std::os::unix::fs::FileExt::read_at(file, &mut buffer[..wanted], offset)?;
        rustix::io::write(socket, &buffer[..read])?
    };
    if sent == 0 {
        return Err(io::Error::new(
            io::ErrorKind::UnexpectedEof,
            "the file is shorter than the range to send",
        ));
    }
    Ok(sent as u64)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn a_range_is_sent_whole_and_a_short_file_is_an_error() {
        let data: Vec<u8> = (0..9_000_000u32).map(|n| (n % 251) as u8).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&data).unwrap();
        let listener = listen("127.0.0.1", 0).unwrap();
        let mut client =
            tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let send = async {
            let (socket, _) = listener.accept().await.unwrap();
            send_file(&socket, &file, 7, 8_999_990).await.unwrap();
            send_file(&socket, &file, 8_999_997, 4).await.unwrap_err()
        };
        let mut received = Vec::new();
        let (error, _) = tokio::join!(send, client.read_to_end(&mut received));
        assert_eq!(error.kind(), io::ErrorKind::UnexpectedEof);
        assert!(received == data[7..]);
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_reader_sleeps_below_the_mark_and_wakes_when_it_is_lowered() {
        let listener = listen("127.0.0.1", 0).unwrap();
        let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (socket, _) = listener.accept().await.unwrap();
        let wakes_within =
            |millis| tokio::time::timeout(Duration::from_millis(millis), socket.readable());
        // A new socket counts as readable until it has been tried.
        socket.try_read(&mut [0]).unwrap_err();
        wake_reader_at(&socket, 100).unwrap();
        client.write_all(&[0; 10]).unwrap();
        assert!(wakes_within(50).await.is_err());
        wake_reader_at(&socket, 1).unwrap();
        assert!(wakes_within(60_000).await.is_ok());
    }

    #[test]
    fn a_port_in_use_is_named() {
        let first = listen_blocking("127.0.0.1", 0).unwrap();
        let port = first.local_addr().unwrap().port();
        let error = listen_blocking("127.0.0.1", port).unwrap_err().to_string();
        assert!(error.contains(&format!("127.0.0.1:{port}")) && error.contains("choose another"));
    }
}
