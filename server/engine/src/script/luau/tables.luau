-- `table`, with each call paid for by the entries that it touches.

local engine = ...
local meter, survey, note_tampering = engine.meter, engine.order.survey, engine.data.note_tampering
local gauge, spend, made = meter.gauge, meter.spend, meter.made

local MOST_RESULTS = 8000
local ENTRY_WORK = 48
local tables = { isfrozen = table.isfrozen }

local function length(list)
	return if type(list) == "table" then rawlen(list) else 0
end

local function span(first, last)
	return math.max((tonumber(last) or 0) - (tonumber(first) or 1) + 1, 0)
end

-- Pays for a call that changes a table.
local function store(work)
	gauge[5] = true
	spend(work)
end

function tables.insert(list, ...)
	store(if select("#", ...) == 1 then 32 else ENTRY_WORK + span((...), length(list)))
	table.insert(list, ...)
end

function tables.remove(list, position)
	store(8 + (if position == nil then 0 else span(position, length(list))))
	return table.remove(list, position)
end

function tables.concat(list, separator, first, last)
	local count = span(first, last or length(list))
	spend(32 + 8 * count)
	local bytes = count * (if type(separator) == "string" then #separator else 0)
	for index = tonumber(first) or 1, tonumber(last) or length(list) do
		local item = rawget(list, index)
		bytes += if type(item) == "string" then #item else 60
	end
	spend(bytes)
	return made(table.concat(list, separator, first, last))
end

function tables.sort(list, precedes)
	local count = length(list)
	store(32 + 16 * count * (32 - bit32.countlz(count)))
	table.sort(list, precedes)
end

function tables.pack(...)
	spend(64 + 8 * select("#", ...))
	return table.pack(...)
end

function tables.unpack(list, first, last)
	local count = span(first, last or length(list))
	if count > MOST_RESULTS then
		error(`that is past the limit of {MOST_RESULTS} results; unpack a shorter range`, 0)
	end
	spend(8 + 8 * count)
	return table.unpack(list, first, last)
end

function tables.move(source, first, last, position, target)
	store(8 + ENTRY_WORK * span(first, last))
	return table.move(source, first, last, position, target)
end

function tables.create(count, value)
	spend(32 + 8 * span(1, count))
	return table.create(count, value)
end

function tables.find(list, value, first)
	spend(8 + 4 * length(list))
	return table.find(list, value, first)
end

function tables.maxn(list)
	survey(list)
	return table.maxn(list)
end

function tables.clear(subject)
	store(survey(subject))
	table.clear(subject)
end

function tables.clone(subject)
	local count, is_list = survey(subject)
	spend(32 + count * (if is_list then 16 else 32))
	return table.clone(subject)
end

function tables.freeze(subject)
	note_tampering()
	return table.freeze(subject)
end

return tables
