//! Places the frames of a sheet that is a grid, row by row. Partial cells at the right and the bottom are dropped.

use spritecast_values::Error;

use crate::{
    formats::{
        atlas::Region,
        pixels::{area, check_size},
    },
    limits::SPRITE_FRAMES,
};

/// The widest spacing that a warning suggests.
const USUAL_SPACING: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub frame_size: [u32; 2],
    pub margin: u32,
    pub spacing: u32,
    pub frame_count: Option<u32>,
}

impl Grid {
    /// The frames of a sheet of this size, if there are some and they are within the limits.
    pub fn regions(self, sheet: [u32; 2]) -> Result<Vec<Region>, Error> {
        let (size @ [width, height], [sheet_width, sheet_height]) = (self.frame_size, sheet);
        check_size(size).map_err(|error| error.at("frame_size"))?;
        let cells @ [columns, rows] = self.cells(sheet);
        let count = self.frame_count.map_or(area(cells), u64::from);
        if area(cells) == 0 {
            let inside = if self.margin > 0 { " inside its margin" } else { "" };
            let message = format!(
                "a frame of {width}x{height} does not fit the {sheet_width}x{sheet_height} image{inside}; use a smaller one"
            );
            return Err(Error::invalid(message).at("frame_size"));
        }
        if !(1..=area(cells)).contains(&count) {
            let message = format!("the sheet has only {columns}x{rows} cells; use at most {}", area(cells));
            return Err(Error::invalid(message).at("frame_count"));
        }
        if count > SPRITE_FRAMES as u64 {
            let message = format!(
                "{count} frames are past the limit of {SPRITE_FRAMES} for a sprite; use larger frames, or several sheets"
            );
            return Err(Error::limit(message).at("frame_size"));
        }
        let start = |index: u32, side: u32| self.margin + index * (side + self.spacing);
        let region = |index| Region::whole([start(index % columns, width), start(index / columns, height)], size);
        Ok((0..count as u32).map(region).collect())
    }

    /// The columns and the rows that fit. As in Tiled, the margin need not be there at the right and the bottom.
    fn cells(self, sheet: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| {
            (sheet[axis] + self.spacing).saturating_sub(self.margin) / (self.frame_size[axis] + self.spacing)
        })
    }

    /// Says so if the cut leaves more of a sheet over than its margin and spacing explain. The grid must fit the sheet.
    pub fn warning(self, sheet: [u32; 2]) -> Option<String> {
        let (cells @ [columns, rows], [width, height]) = (self.cells(sheet), self.frame_size);
        let [right, bottom] = [0, 1].map(|axis| {
            sheet[axis] + self.spacing - self.margin - cells[axis] * (self.frame_size[axis] + self.spacing)
        });
        if self.frame_count.is_some() || right.max(bottom) <= self.margin + self.spacing {
            return None;
        }
        let divides = |spacing: &u32| {
            let axis = |side: u32, step: u32| step > *spacing && (side + spacing).is_multiple_of(step);
            axis(sheet[0], width) && axis(sheet[1], height)
        };
        let cure = match (1..=USUAL_SPACING).find(divides).filter(|_| self.margin + self.spacing == 0) {
            Some(spacing) => format!("try frame_size={},{} with spacing={spacing}", width - spacing, height - spacing),
            None => "check frame_size, margin and spacing, or give frame_count".into(),
        };
        Some(format!(
            "frame_size: {columns}x{rows} frames of {width}x{height} leave pixels over in the {}x{} image, {right} at \
             the right and {bottom} at the bottom; {cure}",
            sheet[0], sheet[1]
        ))
    }
}
