//! The routes of a tile map's cells.

use serde::{Deserialize, Serialize};
use spritecast_engine::spec::{CellBlock, Whole};
use spritecast_runtime::{ServiceError, Write, memory::Priority};

use crate::http::{
    answer::{Json, Written},
    call::Call,
    payload::OneOrMany,
    problem::Problem,
    query::NoQuery,
};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct BlockQuery {
    /// The first column. Default 0.
    column: Option<Whole<0, { u32::MAX }>>,
    /// The first row. Default 0.
    row: Option<Whole<0, { u32::MAX }>>,
    /// How many columns. Default 1, and without any of the four parameters all.
    columns: Option<Whole<1, { u32::MAX }>>,
    /// How many rows. Default 1, and without any of the four parameters all.
    rows: Option<Whole<1, { u32::MAX }>>,
}

/// When cells were changed.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Edited {
    /// The tick after which that took effect.
    tick: u64,
}

pub(super) async fn get(call: Call, query: BlockQuery, (): ()) -> Result<Json<CellBlock>, Problem> {
    let [column, row] = [query.column, query.row].map(|index| index.map(Whole::get));
    let [columns, rows] = [query.columns, query.rows].map(|count| count.map(Whole::get));
    let block = [column.unwrap_or(0), row.unwrap_or(0), columns.unwrap_or(1), rows.unwrap_or(1)];
    let block = column.or(row).or(columns).or(rows).map(|_| block);
    let object = call.service().object(&call.request()?, call.name("id")?).await?;
    let read = move |memory: &spritecast_runtime::RequestMemory| {
        let block = object.cells(block)?;
        memory.blocking_reserve_more(Priority::Essential, block.cells.as_deref().map_or(0, size_of_val))?;
        Ok::<_, ServiceError>(block)
    };
    let block = call.memory.run_blocking(read).await?;
    Json::of_list(&call.memory, 1, block).await
}

pub(super) async fn patch(
    call: Call,
    _: NoQuery,
    body: OneOrMany<CellBlock>,
) -> Result<Written<Json<Edited>>, Problem> {
    let blocks = match body {
        OneOrMany::One(block) => vec![block],
        OneOrMany::Many(blocks) => blocks,
    };
    let write = Write::edit_tiles(call.name("id")?, blocks);
    let written = call.write(write, |tick| Json::new(&Edited { tick })).await;
    written.map_err(|problem| problem.with_list_named(""))
}
