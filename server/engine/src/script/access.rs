//! How scripts read and write objects: by the same fields and checks as HTTP.

use mlua::{FromLua, Lua, Value};
use serde_json::{Value as Json, json};

use super::{
    host::Answer,
    value::{self, to_json, to_luau},
};
use crate::{
    Error, ObjectView, Reason, World, closest,
    limits::DATA_BYTES,
    object::{Object, Record},
    spec::{self, Coord, Data, Field, Patch, Pose},
    store::{Flags, Slot},
    world::LOOK_FIELDS,
};

type Constructor = fn(Coord) -> Field;

/// The fields whose writes can wait in the log, by their code there. A negative code is a key of `data`.
pub(super) const LOGGED_FIELDS: &[(&str, Constructor)] = &[
    ("x", Field::X),
    ("y", Field::Y),
    ("vx", Field::Vx),
    ("vy", Field::Vy),
    ("ax", Field::Ax),
    ("ay", Field::Ay),
    ("spin", Field::Spin),
    ("z", Field::Z),
];

/// The code of an entry with `vx` and `vy` together.
pub(super) const VELOCITY_CODE: usize = LOGGED_FIELDS.len();
/// An object, a code and two numbers.
pub(super) const LOG_ENTRY_BYTES: usize = 24;

const READ_WORK: usize = 100;
const WRITE_WORK: usize = 300;
/// Pixels of a look, and the share of a character of text, that one unit of work draws.
const PIXELS_PER_UNIT: usize = 4;
const CHARACTER_WORK: usize = 200;

/// An object that a script holds.
#[derive(Clone, Copy)]
pub(super) enum Who {
    Stored(Slot),
    /// An index into the objects that have yet to join. The machine counts these from -1 down.
    Unborn(usize),
}

impl From<i32> for Who {
    fn from(number: i32) -> Self {
        Slot::try_from(number).map_or(Self::Unborn(!number as usize), Self::Stored)
    }
}

impl FromLua for Who {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        i32::from_lua(value, lua).map(Self::from)
    }
}

/// Parses an object's fields, or a look's. An empty table is a list where the field takes one.
pub(super) fn parse_fields<T: serde::de::DeserializeOwned>(fields: &Value) -> Result<(usize, T), Error> {
    let fields = to_json(fields, &json!({ "tags": [], "hits": [] }))?;
    Ok((value::work(&fields), spec::parse(fields)?))
}

/// What drawing an object's look may have cost, whether or not it was cached.
pub(super) fn look_work(record: &Record) -> usize {
    let is_plain_sprite = record.sprite().is_some() && *record.pose == Pose::default();
    let pixels = record
        .bitmap
        .as_ref()
        .filter(|_| !is_plain_sprite)
        .map_or(0, |bitmap| bitmap.size[0] as usize * bitmap.size[1] as usize);
    pixels / PIXELS_PER_UNIT + CHARACTER_WORK * record.text().map_or(0, |text| text.len())
}

fn field_name(name: &Value) -> Result<&'static str, Error> {
    let text = name.as_string().map(|name| name.as_bytes());
    let names = || Field::NAMES.iter().copied().chain(["id", "state"]);
    names().find(|known| text.as_deref() == Some(known.as_bytes())).ok_or_else(|| {
        let text = super::api::describe(name);
        let cure = closest(&text, names())
            .map_or("keep your own values in data".into(), |near| format!("did you mean {near:?}?"));
        Error::invalid(format!("unknown field; {cure}")).at(text)
    })
}

impl World {
    pub(super) fn record_of(&self, who: Who) -> Result<&Record, Error> {
        match who {
            Who::Stored(slot) => Ok(self.objects.record(slot)),
            Who::Unborn(index) => Ok(&self.unborn(index)?.record),
        }
    }

    fn object_of(&self, who: Who) -> Result<Object, Error> {
        match who {
            Who::Stored(slot) => Ok(self.objects.get(slot)),
            Who::Unborn(index) => self.unborn(index).cloned(),
        }
    }

    /// The fields that the machine keeps.
    pub(super) fn kept_fields(&self, who: Who) -> Result<(f64, f64, f64, f64), Error> {
        let [x, y] = match who {
            Who::Stored(slot) => self.objects.bodies.position(slot),
            Who::Unborn(index) => self.unborn(index).map(|object| [object.x.0, object.y.0])?,
        };
        self.record_of(who).map(|record| (x + 0.0, y + 0.0, record.vx.0 + 0.0, record.vy.0 + 0.0))
    }

    /// Adds an object to a buffer for the machine. A negative zero would not survive an export, so scripts never see one.
    pub(super) fn write_entry(&self, slot: Slot, number: u32, entries: &mut Vec<u8>) {
        let ([x, y], record) = (self.objects.bodies.position(slot), self.objects.record(slot));
        entries.extend_from_slice(bytemuck::bytes_of(&[slot, number].map(u32::to_le_bytes)));
        entries.extend_from_slice(bytemuck::bytes_of(
            &[x, y, record.vx.0, record.vy.0].map(|value| (value + 0.0).to_le_bytes()),
        ));
    }

    pub(super) fn read_field(&self, lua: &Lua, who: Who, name: &Value) -> Answer<Value> {
        let (name, object) = (field_name(name)?, self.object_of(who)?);
        let read = Field::read(name, &object).unwrap_or_else(|| {
            let rect = match who {
                Who::Stored(slot) => self.objects.bodies.rect(slot),
                Who::Unborn(_) => super::spawning::rect_of(&object),
            };
            // An object grows older in the update that follows these handlers.
            let tick = self.tick - u64::from(self.scripts.turn.is_early && matches!(who, Who::Stored(_)));
            serde_json::to_value(ObjectView { object, rect, tick }.state()).unwrap_or_default()
        });
        Ok((READ_WORK + value::work(&read), to_luau(lua, &read, true)?))
    }

    pub(super) fn write_named(&mut self, who: Who, name: &Value, value: &Value) -> Answer<(f64, f64, f64, f64)> {
        let name = field_name(name)?;
        if matches!(name, "id" | "state") {
            return Err(Error::invalid("it can only be read; leave it as it is").at(name).into());
        }
        let like = if matches!(name, "tags" | "hits") { json!([]) } else { Json::Null };
        let given = to_json(value, &like).map_err(|error| error.at(name))?;
        let mut work = WRITE_WORK + value::work(&given);
        let Patch { fields, .. } = spec::parse(Json::from_iter([(name, given)]))?;
        for field in fields {
            work += self.write_field(who, field)?;
        }
        Ok((work, self.kept_fields(who)?))
    }

    /// Gives the work that it took beyond the write itself.
    fn write_field(&mut self, who: Who, field: Field) -> Result<usize, Error> {
        let old = self.object_of(who)?;
        let (mut object, starts_motion) = (old.clone(), matches!(field, Field::Motion(Some(_))));
        let moves_family = matches!(field, Field::X(_) | Field::Y(_) | Field::Parent(_) | Field::Screen(_));
        if let Field::Parent(Some(parent)) = &field {
            self.check_parent(who, parent)?;
        }
        let reshapes = LOOK_FIELDS.contains(&field.name())
            && !moves_family
            && !matches!(field, Field::Opacity(_))
            && !field.is_in(&old);
        self.edit(&mut object, vec![field], false)?;
        if object.record.terminate && !old.record.terminate {
            object.record.reason = Reason::Script;
        }
        let mut work = if reshapes { look_work(&object.record) } else { 0 };
        match who {
            Who::Unborn(index) => *self.unborn_mut(index)? = object,
            Who::Stored(slot) if self.objects.is_live(slot) => {
                if starts_motion && self.scripts.turn.is_early {
                    // This tick has counted itself already, and has yet to read the clock.
                    object.record.set_clock(1, self.tick);
                }
                self.rewrite(slot, old, object)?;
                self.scripts.note_write(slot);
                work += if moves_family { 20 * self.objects.children(slot).count() } else { 0 };
            }
            Who::Stored(_) => {}
        }
        Ok(work)
    }

    /// The machine has checked these numbers, and nothing else can refuse them.
    pub(super) fn apply_log(&mut self, log: &[u8], keys: &[String]) {
        let dt = self.dt();
        for entry in log.as_chunks::<LOG_ENTRY_BYTES>().0 {
            let [who, code] = bytemuck::pod_read_unaligned::<[[u8; 4]; 2]>(&entry[..8]).map(i32::from_le_bytes);
            let numbers: [[u8; 8]; 2] = bytemuck::pod_read_unaligned(&entry[8..]);
            let (who, [number, second]) = (Who::from(who), numbers.map(|bytes| f64::from_le_bytes(bytes) + 0.0));
            match usize::try_from(code) {
                Ok(VELOCITY_CODE) => self.set_velocity(who, [number, second], dt),
                Ok(code) => self.set_logged(who, code, number, dt),
                Err(_) => self.set_data_number(who, &keys[!code as usize], number),
            }
        }
    }

    fn set_velocity(&mut self, who: Who, [vx, vy]: [f64; 2], dt: f64) {
        match who {
            Who::Stored(slot)
                if self.objects.bodies.flags(slot).contains(Flags::LIVE | Flags::GLIDES) && [vx, vy] != [0.0; 2] =>
            {
                let (record, axes) = (&mut self.objects.records[slot as usize], &mut self.objects.bodies.axes);
                (record.vx.0, record.vy.0) = (vx, vy);
                (axes[0].step[slot as usize], axes[1].step[slot as usize]) = (vx * dt, vy * dt);
            }
            _ => {
                self.set_logged(who, 2, vx, dt);
                self.set_logged(who, 3, vy, dt);
            }
        }
    }

    fn set_logged(&mut self, who: Who, code: usize, number: f64, dt: f64) {
        match who {
            Who::Stored(slot) if self.objects.is_live(slot) && self.set_quickly(slot, code, number, dt) => {}
            who => drop(self.write_field(who, LOGGED_FIELDS[code].1(Coord(number)))),
        }
    }

    /// Writes a logged field without copying the object, and says whether it could.
    fn set_quickly(&mut self, slot: Slot, code: usize, number: f64, dt: f64) -> bool {
        let (bodies, record) = (&mut self.objects.bodies, &mut self.objects.records[slot as usize]);
        match code {
            0 | 1 if record.extra.tween.is_none() => {
                let mut position = bodies.position(slot);
                position[code] = number;
                bodies.place(slot, position);
                self.objects.wake(slot);
                self.carry_children(slot);
                return true;
            }
            0 | 1 => return false,
            2 | 3 => {
                [&mut record.vx, &mut record.vy][code - 2].0 = number;
                if bodies.flags(slot).contains(Flags::GLIDES) && number != 0.0 {
                    bodies.axes[code - 2].step[slot as usize] = number * dt;
                    return true;
                }
            }
            4 => record.extra.ax.0 = number,
            5 => record.extra.ay.0 = number,
            6 => record.extra.spin.0 = number,
            _ => record.z.0 = number,
        }
        self.derive(slot);
        true
    }

    fn set_data_number(&mut self, who: Who, key: &str, number: f64) {
        let record = match who {
            Who::Stored(slot) => Some(self.objects.record_mut(slot)),
            Who::Unborn(index) => self.unborn_mut(index).ok().map(|object| &mut object.record),
        };
        let data = record.and_then(|record| record.extra.data.0.as_mut());
        if let Some(place) = data.and_then(|data| std::sync::Arc::make_mut(data).get_mut(key)) {
            *place = value::number(number);
        }
    }

    /// An object's data, what each use of it costs, and whether its numbers can change without a check of its size.
    /// Data that costs more than `most_work` is left out.
    pub(super) fn load_data(&self, lua: &Lua, who: Who, most_work: f64) -> Answer<(Value, usize, bool)> {
        let empty = json!({});
        let data = self.record_of(who)?.extra.data.0.as_deref().unwrap_or(&empty);
        let work = value::work(data);
        if work as f64 > most_work {
            return Ok((0, (Value::Nil, work, false)));
        }
        Ok((0, (to_luau(lua, data, false)?, work, value::most_bytes(data) <= DATA_BYTES)))
    }

    pub(super) fn store_data(&mut self, who: Who, data: &Value) -> Answer<()> {
        let old = self.record_of(who)?.extra.data.0.as_deref().unwrap_or(&Json::Null);
        let data = to_json(data, old).map_err(|error| error.at("data"))?;
        let work = WRITE_WORK + 2 * value::work(&data);
        self.write_field(who, Field::Data(Data::new(data).map_err(|error| error.at("data"))?))?;
        Ok((work, ()))
    }
}
