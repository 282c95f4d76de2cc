-- Walks tables in the order of their keys. Luau's own order depends on addresses and on a table's past.

local engine = ...
local meter, slot_of = engine.meter, engine.objects.slot_of
local gauge, spend = meter.gauge, meter.spend

local RANKS = { number = 1, string = 2, boolean = 3, table = 4 }
local order = {}

local function value_of(key)
	local kind = type(key)
	if kind == "number" or kind == "string" then
		return key
	elseif kind == "boolean" then
		return if key then 1 else 0
	end
	return slot_of(key) or error("a table with tables or functions as keys has no repeatable order; use a list, or ids as keys", 0)
end

local function precedes(a, b)
	local first, second = value_of(a), value_of(b)
	if type(a) ~= type(b) then
		return RANKS[type(a)] < RANKS[type(b)]
	end
	return first < second
end

local function check_table(subject)
	if type(subject) ~= "table" then
		error(`attempt to iterate over a {type(subject)} value`, 0)
	elseif slot_of(subject) then
		error("an object's fields cannot be walked; read them by name", 0)
	end
end

-- How many entries there are, and whether they are a list. It is paid for before anything can fail.
local function survey(subject)
	local count, is_list = 0, true
	for key in next, subject do
		count += 1
		is_list = is_list and key == count
	end
	spend(8 + 2 * count)
	return count, is_list
end
order.survey = survey

function order.next(subject, after)
	check_table(subject)
	spend(16 * survey(subject))
	local best
	for key in next, subject do
		if (after == nil or key ~= after and precedes(after, key)) and (best == nil or precedes(key, best)) then
			best = key
		end
	end
	if best == nil then
		return nil
	end
	return best, rawget(subject, best)
end

function order.pairs(subject)
	check_table(subject)
	return order.next, subject, nil
end

local function walk(subject)
	check_table(subject)
	local count, is_list = survey(subject)
	if is_list and getmetatable(subject) == nil then
		return subject
	end
	spend(100 + 16 * count * (32 - bit32.countlz(count)))
	local keys, kind = table.create(count), type((next(subject)))
	local is_plain = kind == "number" or kind == "string"
	for key in next, subject do
		table.insert(keys, key)
		is_plain = is_plain and type(key) == kind
	end
	table.sort(keys, if is_plain then nil else precedes)
	local at, was_loading = 0, gauge[2]
	return function()
		meter.check_fresh(was_loading)
		while at < count do
			at += 1
			local value = rawget(subject, keys[at])
			if value ~= nil then
				return keys[at], value
			end
		end
		return nil
	end
end

-- Stands between `in` and `do`.
function order.each(iterator, subject, position)
	if type(iterator) == "table" then
		local meta = getmetatable(iterator)
		if meta == nil then
			return walk(iterator)
		elseif type(meta) ~= "table" then
			error("a table with a protected metatable cannot be walked directly; use pairs", 0)
		elseif rawget(meta, "__iter") == nil then
			if rawget(meta, "__call") == nil then
				return walk(iterator)
			end
			return iterator, subject, position
		end
		iterator, subject, position = meta.__iter(iterator)
		if type(iterator) ~= "function" then
			error("__iter must return a function", 0)
		end
	end
	if iterator == order.next and position == nil then
		return walk(subject)
	end
	return iterator, subject, position
end

return order
