//! The host functions behind the methods of a tile map.

use mlua::Value;
use spritecast_engine::{
    script::{ObjectRef, ScriptHost},
    spec::{Cell, CellBlock},
};
use spritecast_error_path::from_value;
use spritecast_values::Error;

use super::{CALL_WORK, HostResult, objects::work_of};

/// The work of changing a cell, beside one for each entry of the lists that are copied.
const SET_WORK: usize = 1_000;

fn number(value: &Value, name: &str) -> Result<f64, Error> {
    let number = value.as_number().or(value.as_integer().map(|whole| whole as f64));
    let refusal = || Error::invalid(format!("a {} does not fit here; use a number", value.type_name())).at(name);
    number.ok_or_else(refusal)
}

fn place(column: &Value, row: &Value) -> Result<[f64; 2], Error> {
    Ok([number(column, "column")?.floor(), number(row, "row")?.floor()])
}

/// `map:tile(column, row)`.
pub(crate) fn tile(host: &ScriptHost<'_>, map: ObjectRef, column: &Value, row: &Value) -> HostResult<Option<f64>> {
    Ok((CALL_WORK, host.tile(map, place(column, row)?)?.map(|cell| cell.number() as f64)))
}

/// `map:set_tile(column, row, cell)`.
pub(crate) fn set_tile(host: &mut ScriptHost<'_>, map: ObjectRef, [column, row, cell]: &[Value; 3]) -> HostResult<()> {
    let [column, row] = place(column, row)?;
    let cell = if cell.is_nil() { Cell::EMPTY.number() as f64 } else { number(cell, "cell")? };
    let block: CellBlock = from_value(serde_json::json!({ "column": column, "row": row, "cell": cell }))?;
    let (cost, copied) = host.set_tiles(map, block)?;
    Ok((SET_WORK + copied + work_of(cost), ()))
}

/// `map:cell_at(x, y)`.
pub(crate) fn cell_at(
    host: &ScriptHost<'_>,
    map: ObjectRef,
    x: &Value,
    y: &Value,
) -> HostResult<(Option<u32>, Option<u32>)> {
    Ok((CALL_WORK, host.cell_at(map, [number(x, "x")?, number(y, "y")?])?.map(<(u32, u32)>::from).unzip()))
}

/// `map:cell_center(column, row)`.
pub(crate) fn cell_center(
    host: &ScriptHost<'_>,
    map: ObjectRef,
    column: &Value,
    row: &Value,
) -> HostResult<(Option<f64>, Option<f64>)> {
    Ok((CALL_WORK, host.cell_center(map, place(column, row)?)?.map(<(f64, f64)>::from).unzip()))
}
