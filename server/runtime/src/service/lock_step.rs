//! One turn of a world that a program runs in lock-step: changes, ticks and reads, all in one write.

use std::num::NonZeroU64;

use serde::Serialize;
use spritecast_engine::{
    Error, Event, EventQuery, EventType, ObjectQuery, ObjectView, World,
    spec::{BatchOp, Input, Name},
};
use spritecast_protocol::{Area, Camera, DisplayList, RasterCache, Rasterizer, Scale, picture_size};

use super::{
    pixel_format::PixelFormat,
    reads::reserve_for_hash,
    writes::{Write, WriteContext},
};
use crate::{
    actor::{HostedWorld, Prelude, StepSummary, Uncommitted, WorldHandle},
    error::ServiceError,
    limits::{EVENT_PAGE_SHARE, OBJECT_COPY_BYTES, SHORT_LIST},
    memory::Priority,
    view::ViewRequest,
};

/// A frame of up to so many pixels is drawn on the world's thread, since handing it over would take longer.
const SMALL_FRAME_PIXELS: usize = 256 * 256;
/// The bytes for each pixel of a frame: as it is drawn, as it is converted, and in the answer.
const FRAME_PIXEL_BYTES: usize = 12;

/// What to do to a paused world, in the order of the fields.
pub struct LockStep {
    /// Present if the world is reset, with the seed if there is one.
    pub reset: Option<Option<i64>>,
    pub ops: Vec<BatchOp>,
    /// Each with the name of its bot.
    pub inputs: Vec<(Option<Name>, Input)>,
    pub ticks: u64,
    pub reads: StepReads,
}

/// What to read just after the last tick.
pub struct StepReads {
    pub hash: bool,
    pub objects: Option<ObjectQuery>,
    /// The types of events, or none for all.
    pub events: Option<Vec<EventType>>,
    pub frame: Option<(ViewRequest, PixelFormat)>,
}

/// A world just after its step.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stepped {
    /// The last tick that has run.
    tick: u64,
    /// The number of its newest event.
    seq: u64,
    /// How many objects have a script that has failed.
    script_errors: usize,
    /// Only if scripts have failed in this step: how many.
    #[serde(skip_serializing_if = "Option::is_none")]
    new_script_errors: Option<NonZeroU64>,
    /// With `read.hash`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    /// With `read.objects`, in spawn order.
    #[serde(skip_serializing_if = "Option::is_none")]
    objects: Option<Vec<ObjectView>>,
    /// Only if there are more objects: the `after` with which the list of objects goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<u64>,
    /// With `read.events`: those of this step.
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<Vec<Event>>,
    /// With `read.frame`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<RawFrame>,
    /// In place of a frame that could not be drawn: why.
    #[serde(skip_serializing_if = "Option::is_none")]
    frame_error: Option<String>,
}

/// A picture, whose pixels follow the answer's first line, row by row from the top.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RawFrame {
    /// Pixels.
    width: u32,
    /// Pixels.
    height: u32,
    /// What a pixel is.
    format: PixelFormat,
    /// How many bytes it has.
    length: usize,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

/// A frame that is still to be drawn.
struct ListedFrame {
    list: DisplayList,
    camera: Camera,
    format: PixelFormat,
    pixels: usize,
}

impl<T: Send + 'static> Write<T> {
    /// The outcome is what `encode` makes of the reads. If those are long, it runs on a thread for blocking work.
    pub fn lock_step(step: LockStep, encode: impl FnOnce(Stepped) -> T + Send + 'static) -> Self {
        let LockStep { reset, ops, inputs, ticks, reads } = step;
        Self::new(async move |context| {
            let world = context.world()?;
            let WriteContext { service, request, precondition, receipt } = context;
            let (caller, memory) = (&request.caller, &request.memory);
            reserve_for_hash(&request, &world, reads.hash).await?;
            memory.reserve(Priority::Essential, memory.bytes() + reads.memory(&world).await?).await?;
            let mut bots = Vec::new();
            let admit = |(name, input): (Option<Name>, Input)| {
                // One caller plays all the agents of an arena, so its token's name is only the default.
                let bot = world.admit_bot(name.or(caller.name.clone()), Some(caller.role.of_viewer()), false)?;
                bots.push(bot.clone());
                Ok((bot, input))
            };
            let inputs = inputs.into_iter().map(admit).collect::<Result<_, ServiceError>>();
            let inputs = inputs.inspect_err(|error| world.withdraw_bot_inputs(&bots, error))?;
            let (rasters, event_bytes) =
                (service.rasters.clone(), service.registry.budget().limit() / EVENT_PAGE_SHARE);
            let inspect = move |hosted: &mut HostedWorld, summary| {
                let snapshot = reads.hash.then(|| Box::new(hosted.world().snapshot()));
                let (mut stepped, mut frame) = reads.read(hosted.world_to_read(), &summary, event_bytes);
                if let Some(small) = frame.take_if(|frame| frame.pixels <= SMALL_FRAME_PIXELS) {
                    stepped.draw(&small, rasters);
                }
                (stepped, frame, snapshot)
            };
            let done = world.step(Prelude { precondition, reset, ops, inputs }, ticks, receipt, inspect).await;
            let Uncommitted { outcome: (mut stepped, frame, snapshot), commit } =
                done.inspect_err(|error| world.withdraw_bot_inputs(&bots, error))?;
            let items = stepped.objects.as_ref().map_or(0, Vec::len) + stepped.events.as_ref().map_or(0, Vec::len);
            if items <= SHORT_LIST && frame.is_none() && snapshot.is_none() {
                return Ok(Uncommitted { outcome: encode(stepped), commit });
            }
            let event_bytes = stepped.events.iter().flatten().map(Event::memory).sum::<usize>();
            memory.reservation().force_grow(2 * (event_bytes + frame.as_ref().map_or(0, |frame| frame.list.memory())));
            let finish = move |_: &_| {
                stepped.hash = snapshot.map(|snapshot| snapshot.hash());
                if let Some(frame) = frame {
                    stepped.draw(&frame, service.rasters.clone());
                }
                Ok::<_, ServiceError>(encode(stepped))
            };
            Ok(Uncommitted { outcome: memory.run_blocking(finish).await?, commit })
        })
    }
}

impl StepReads {
    /// The most bytes that the objects and the frame will take. A frame that would be too large is refused.
    async fn memory(&self, world: &WorldHandle) -> Result<usize, ServiceError> {
        let objects = match &self.objects {
            // A step may spawn more, but seldom many times more.
            Some(query) => query.limit.min(2 * world.metrics().await?.status.object_count),
            None => 0,
        };
        let [width, height] = match &self.frame {
            None => [0; 2],
            Some((ViewRequest { scale: Scale::Fit(fit), .. }, _)) => fit.size(),
            Some((view @ ViewRequest { area: Area::Rect(_), .. }, _)) => frame_size(view, [0; 2])?,
            Some((view, _)) => frame_size(view, world.metrics().await?.status.settings.size())?,
        };
        Ok(4 * OBJECT_COPY_BYTES * objects + FRAME_PIXEL_BYTES * width as usize * height as usize)
    }

    fn read(self, world: &mut World, summary: &StepSummary, event_bytes: usize) -> (Stepped, Option<ListedFrame>) {
        let page = self.objects.map(|query| world.objects(&query));
        let events = self.events.map(|types| {
            let (after, max_bytes) = (summary.seq_before, Some(event_bytes));
            world.events(&EventQuery { after, types, limit: usize::MAX, max_bytes, ..EventQuery::default() }).events
        });
        let frame = self.frame.map(|(request, format)| {
            let world_size = world.settings().size();
            let [width, height] = frame_size(&request, world_size)?;
            let list = world.display(&[request.resolve(world_size)]).remove(0);
            let (camera, pixels) = (request.scale.camera(list.view), width as usize * height as usize);
            Ok::<_, Error>(ListedFrame { list, camera, format, pixels })
        });
        let stepped = Stepped {
            tick: world.current_tick(),
            seq: world.seq(),
            script_errors: world.script_error_count(),
            new_script_errors: summary.script_failures,
            hash: None,
            next: page.as_ref().and_then(|page| page.next),
            objects: page.map(|page| page.objects),
            events,
            frame: None,
            frame_error: frame.as_ref().and_then(|frame| frame.as_ref().err()).map(ToString::to_string),
        };
        (stepped, frame.and_then(Result::ok))
    }
}

fn frame_size(request: &ViewRequest, world_size: [u32; 2]) -> Result<[u32; 2], Error> {
    let too_large = |error: spritecast_protocol::PictureTooLarge| Error::invalid(error.to_string()).at("read.frame");
    picture_size(request.area.resolve(world_size), request.scale).map_err(too_large)
}

impl Stepped {
    fn draw(&mut self, ListedFrame { list, camera, format, pixels: _ }: &ListedFrame, rasters: RasterCache) {
        match Rasterizer::new(rasters).render(list, *camera) {
            Ok(picture) => {
                let (bytes, format) = (format.convert(&picture), *format);
                self.frame = Some(RawFrame {
                    width: picture.width(),
                    height: picture.height(),
                    format,
                    length: bytes.len(),
                    bytes,
                });
            }
            Err(error) => self.frame_error = Some(error.to_string()),
        }
    }
}
