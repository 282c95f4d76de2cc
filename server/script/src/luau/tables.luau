-- The `table` library that scripts get. Each call is charged for the entries that it touches.

local engine = ...
local meter, count_entries, force_full_store = engine.meter, engine.order.count_entries, engine.data.force_full_store
local context, charge, charge_result = meter.context, meter.charge, meter.charge_result
local DATA_DIRTY = 5 -- indices of `context`

local MAX_RESULTS, ENTRY_WORK = 8000, 48
local tables = { isfrozen = table.isfrozen }

local function length(list)
	return if type(list) == "table" then rawlen(list) else 0
end

local function range_length(first, last)
	return math.max((tonumber(last) or 0) - (tonumber(first) or 1) + 1, 0)
end

-- Charges for a call that changes a table, which may be some object's `data`.
local function charge_store(work)
	context[DATA_DIRTY] = true
	charge(work)
end

function tables.insert(list, ...)
	charge_store(if select("#", ...) == 1 then 32 else ENTRY_WORK + range_length((...), length(list)))
	table.insert(list, ...)
end

function tables.remove(list, position)
	charge_store(8 + (if position == nil then 0 else range_length(position, length(list))))
	return table.remove(list, position)
end

function tables.concat(list, separator, first, last)
	local count = range_length(first, last or length(list))
	charge(32 + 8 * count)
	local bytes = count * (if type(separator) == "string" then #separator else 0)
	for index = tonumber(first) or 1, tonumber(last) or length(list) do
		local item = rawget(list, index)
		bytes += if type(item) == "string" then #item else 60
	end
	charge(bytes)
	return charge_result(table.concat(list, separator, first, last))
end

function tables.sort(list, precedes)
	local count = length(list)
	charge_store(32 + 16 * count * (32 - bit32.countlz(count)))
	table.sort(list, precedes)
end

function tables.pack(...)
	charge(64 + 8 * select("#", ...))
	return table.pack(...)
end

function tables.unpack(list, first, last)
	local count = range_length(first, last or length(list))
	if count > MAX_RESULTS then
		error(`that is past the limit of {MAX_RESULTS} results; unpack a shorter range`, 0)
	end
	charge(8 + 8 * count)
	return table.unpack(list, first, last)
end

function tables.move(source, first, last, position, target)
	charge_store(8 + ENTRY_WORK * range_length(first, last))
	return table.move(source, first, last, position, target)
end

function tables.create(count, value)
	charge(32 + 8 * range_length(1, count))
	return table.create(count, value)
end

function tables.find(list, value, first)
	charge(8 + 4 * length(list))
	return table.find(list, value, first)
end

function tables.maxn(list)
	count_entries(list)
	return table.maxn(list)
end

function tables.clear(subject)
	charge_store(count_entries(subject))
	table.clear(subject)
end

function tables.clone(subject)
	local count, is_list = count_entries(subject)
	charge(32 + count * (if is_list then 16 else 32))
	return table.clone(subject)
end

function tables.freeze(subject)
	force_full_store()
	return table.freeze(subject)
end

return tables
