//! What writing fields does to one object.

use super::World;
use crate::{
    Error, ErrorKind,
    object::Object,
    script::ScriptRun,
    spec::{Coord, Field},
    update::{self, TweenRun},
};

impl World {
    /// Writes fields to an object that is outside the store, with their side effects, and checks what they name.
    /// With `merge`, `data` is a patch for the data that it has.
    pub(crate) fn edit(&mut self, object: &mut Object, fields: Vec<Field>, merge: bool) -> Result<(), Error> {
        if update::interrupts_tween(&object.record, &fields) {
            (object.record.extra.tween, object.record.extra.tween_run) = (None, TweenRun::default());
        }
        let mut starts_motion = false;
        for mut field in fields {
            match &mut field {
                Field::Data(data) if merge => {
                    *data = object.record.extra.data.merged(data).map_err(|error| error.at("data"))?.settled();
                }
                Field::Data(data) => *data = std::mem::take(data).settled(),
                Field::Screen(name) => {
                    self.screens.find(name, ErrorKind::Invalid).map(drop).map_err(|error| error.at("screen"))?
                }
                Field::Script(script) if *script != object.record.extra.script => {
                    let found = script.as_ref().map(|name| self.scripts.find(name, ErrorKind::Invalid));
                    found.transpose().map_err(|error| error.at("script"))?;
                    object.record.extra.script_run = ScriptRun::default();
                }
                Field::Motion(motion) => starts_motion = motion.is_some(),
                _ => {}
            }
            field.write(object);
        }
        if starts_motion {
            object.record.set_clock(0, self.tick);
            let mut position = [object.x.0, object.y.0];
            update::start_motion(&mut object.record, &mut position);
            [object.x, object.y] = position.map(Coord);
        }
        self.dress(object)
    }

    /// Gives an object the look that its fields come to, and makes sure that its tween can reach its largest size.
    pub(super) fn dress(&mut self, object: &mut Object) -> Result<(), Error> {
        let seconds = self.seconds(&object.record);
        object.record.bitmap = self.assets.bitmap(&object.record, seconds)?;
        if let Some(scale) = update::largest_scale(&object.record) {
            let mut grown = object.record.clone();
            grown.pose.scale = scale;
            self.assets.bitmap(&grown, seconds).map_err(|error| error.at("tween.to"))?;
        }
        Ok(())
    }
}
