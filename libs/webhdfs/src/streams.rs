//! The calls whose data may be of any size. Each moves a piece at a time, and holds a thread only
//! while HDFS has the piece.

use std::io::{Read, Seek, SeekFrom, Take, Write};
use std::time::Duration;

use axum::Json;
use axum::body::{Body, BodyDataStream};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::{StreamExt, stream};
use howdah_hdfs_client::{CreateOptions, Error, FileSystem, FileWriter, Hdfs, Path, Result};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::call::{Call, invalid};
use crate::failure::Failure;
use crate::gateway::Session;
use crate::{json, queries};

const PIECE: usize = 1 << 20;
/// How long an upload may be silent.
const STALL_TIME: Duration = Duration::from_secs(600);
/// How long a refused upload is still read. Most clients look at the answer only once they have
/// sent everything, and would otherwise see a broken connection in its place.
const DRAIN_TIME: Duration = Duration::from_secs(2);

/// The first step of a call that moves data. It fails now if it is sure to fail later.
pub async fn redirect(session: Session, call: Call) -> Result<Response, Failure> {
    let (url, as_json) = (call.data_step_url()?, call.flag("noredirect")?.unwrap_or(false));
    session
        .run(move |fs| match (call.op(), fs.try_status(&call.path)) {
            ("CREATE", Err(error @ Error::Unauthenticated(_))) => Err(error),
            ("CREATE", _) => Ok(()),
            (_, Ok(None)) => Err(Error::NotFound(format!("File {} not found.", call.path.path()))),
            (_, status) => status.map(drop),
        })
        .await?;
    Ok(match as_json {
        true => Json(json!({"Location": url})).into_response(),
        false => (StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, url)]).into_response(),
    })
}

pub async fn download(session: Session, call: Call) -> Result<Response, Failure> {
    let place = session.admit_stream()?;
    let (offset, length) =
        (call.number("offset")?.unwrap_or(0), call.number("length")?.unwrap_or(u64::MAX));
    Ok(send(session, place, call.path, offset, length).await?)
}

/// Answers with up to `length` bytes of a file, and keeps `place` until they have gone.
pub async fn send(
    session: Session,
    place: OwnedSemaphorePermit,
    path: Path,
    offset: u64,
    length: u64,
) -> Result<Response> {
    let (reader, first, length) = session
        .run(move |fs| {
            let mut reader = fs.open(&path)?;
            let size = reader.size();
            if offset > size || (offset == size && size > 0) {
                let path = path.path();
                return Err(Error::other(format!(
                    "Offset={offset} out of the range [0, {size}); OPEN, path={path}"
                )));
            }
            let length = length.min(size - offset);
            reader.expect_end(offset + length);
            reader.seek(SeekFrom::Start(offset))?;
            // With the first piece in hand, most failures still get a proper answer.
            let mut reader = reader.take(length);
            let first = next_piece(&mut reader)?;
            Ok((reader, first, length))
        })
        .await?;
    // Each piece is read while the one before it is sent.
    let read_ahead = move |mut reader: Take<_>| {
        let session = session.clone();
        (reader.limit() > 0).then(|| {
            let read = move |_: &Hdfs| Ok((next_piece(&mut reader)?, reader));
            AbortOnDropHandle::new(tokio::spawn(async move { session.run(read).await }))
        })
    };
    let start = (read_ahead(reader), read_ahead, place);
    let rest = stream::try_unfold(start, async |(reading, read_ahead, place)| {
        let Some(reading) = reading else { return Ok(None) };
        let read = reading.await.map_err(|error| Error::other(error.to_string()))?;
        // The status has been sent. The caller sees fewer bytes than were promised.
        let (piece, reader) =
            read.inspect_err(|error| tracing::warn!(%error, "a WebHDFS download broke off"))?;
        Ok::<_, Error>(Some((piece, (read_ahead(reader), read_ahead, place))))
    });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(first)]).chain(rest))).into_response())
}

fn next_piece(reader: &mut Take<impl Read>) -> Result<Bytes> {
    let mut piece = vec![0; reader.limit().min(PIECE as u64) as usize];
    reader.read_exact(&mut piece)?;
    Ok(piece.into())
}

pub async fn upload(session: Session, call: Call, body: Body) -> Result<Response, Failure> {
    let place = session.admit_stream()?;
    let scheme = if call.is_https() { "swebhdfs" } else { "webhdfs" };
    let location = format!("{scheme}://{}{}", call.authority()?, call.raw_path());
    let creates = call.method() == Method::PUT;
    let stored =
        receive(
            place,
            body,
            |mut body| async move { (store(session, call, &mut body).await, body) },
        );
    stored.await?;
    Ok(match creates {
        true => (StatusCode::CREATED, [(header::LOCATION, location)]).into_response(),
        false => ().into_response(),
    })
}

/// Has `store` take a body, which it gives back. On a task of its own, the file is closed and its
/// lease freed even if the caller vanishes.
pub async fn receive<F: Future<Output = (Result<()>, BodyDataStream)> + Send + 'static>(
    place: OwnedSemaphorePermit,
    body: Body,
    store: impl FnOnce(BodyDataStream) -> F,
) -> Result<()> {
    let storing = store(body.into_data_stream());
    let stored = tokio::spawn(async move {
        let (stored, mut body) = storing.await;
        drop(place);
        if stored.is_err() {
            let _ =
                timeout(DRAIN_TIME, async { while let Some(Ok(_)) = body.next().await {} }).await;
        }
        stored
    });
    stored.await.map_err(|_| Error::other("the NameNode failed in this upload; see its log"))?
}

/// As in Hadoop, an upload that breaks off leaves a closed file with what had arrived.
async fn store(session: Session, call: Call, body: &mut BodyDataStream) -> Result<()> {
    let writer = session.run(move |fs| open_for_writing(fs, &call)).await?;
    pour(&session, writer, body).await
}

/// Writes `body` for as long as it lasts, and closes the file.
pub async fn pour(
    session: &Session,
    mut writer: Box<dyn FileWriter>,
    body: &mut BodyDataStream,
) -> Result<()> {
    loop {
        let mut piece = Vec::new();
        let more = gather(body, &mut piece).await;
        let write = move |mut writer: Box<dyn FileWriter>| -> Result<_> {
            writer.write_all(&piece)?;
            Ok(writer)
        };
        if more != Ok(true) {
            session.run(move |_| write(writer)?.close()).await?;
            return more.map(drop);
        }
        writer = session.run(move |_| write(writer)).await?;
    }
}

/// Fills `piece`, and says whether more may follow.
async fn gather(body: &mut BodyDataStream, piece: &mut Vec<u8>) -> Result<bool> {
    while piece.len() < PIECE {
        match timeout(STALL_TIME, body.next()).await {
            Ok(Some(Ok(bytes))) => piece.extend_from_slice(&bytes),
            Ok(None) => return Ok(false),
            Ok(Some(Err(error))) => {
                return Err(Error::other(format!("the upload broke off: {error}")));
            }
            Err(_) => {
                return Err(Error::other(format!("the upload was silent for {STALL_TIME:?}")));
            }
        }
    }
    Ok(true)
}

fn open_for_writing(fs: &Hdfs, call: &Call) -> Result<Box<dyn FileWriter>> {
    // The others are hints about placement, or ask for a sync that happens anyway.
    let known = [
        "OVERWRITE",
        "APPEND",
        "CREATE",
        "SYNC_BLOCK",
        "LAZY_PERSIST",
        "NEW_BLOCK",
        "NO_LOCAL_WRITE",
        "SHOULD_REPLICATE",
        "IGNORE_CLIENT_LOCALITY",
    ];
    let [overwrite, append, create, ..] = call.options("createflag", known)?;
    if overwrite && append {
        return Err(invalid("createflag", "OVERWRITE and APPEND exclude each other"));
    }
    if call.op() == "APPEND" || (append && (!create || fs.exists(&call.path)?)) {
        return fs.append(&call.path);
    }
    let options = CreateOptions {
        overwrite: overwrite || call.flag("overwrite")?.unwrap_or(false),
        create_parent: call.flag("createparent")?.unwrap_or(true),
        permission: call.new_mode(0o644)?,
        replication: call.number("replication")?,
        block_size: call.number("blocksize")?,
    };
    fs.create(&call.path, &options)
}

/// One page of a listing, as JSON text.
struct Page {
    text: Vec<u8>,
    /// The name after which the next page starts, if there is one.
    next: Option<String>,
}

fn page(fs: &Hdfs, path: &Path, after: &str) -> Result<Page> {
    let (entries, remaining) = queries::list_page(fs, path, after)?;
    let mut text = Vec::with_capacity(256 * entries.len());
    if after.is_empty() {
        text.extend(br#"{"FileStatuses":{"FileStatus":["#);
    }
    for (index, entry) in entries.iter().enumerate() {
        text.extend(if index == 0 && after.is_empty() { &b"\n"[..] } else { b",\n" });
        serde_json::to_writer(&mut text, &json::entry(entry, path))
            .map_err(std::io::Error::from)?;
    }
    let next = entries.last().filter(|_| remaining > 0).map(|last| last.path.name().to_owned());
    if next.is_none() {
        text.extend(b"\n]}}\n");
    }
    Ok(Page { text, next })
}

pub async fn listing(session: Session, call: Call) -> Result<Response, Failure> {
    let fetch = move |after: String| {
        let (session, path) = (session.clone(), call.path.clone());
        async move { session.run(move |fs| page(fs, &path, &after)).await }
    };
    let first = fetch(String::new()).await?;
    let rest = stream::try_unfold(first.next, move |after| {
        let page = after.map(&fetch);
        async move {
            let Some(page) = page else { return Ok(None) };
            page.await.map(|page| Some((page.text, page.next)))
        }
    });
    let body = Body::from_stream(stream::iter([Ok(first.text)]).chain(rest));
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}
