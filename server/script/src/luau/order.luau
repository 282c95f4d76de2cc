-- Iterates over tables in the order of their keys. Luau's own order depends on addresses and on a table's history.

local engine = ...
local meter, slot_of = engine.meter, engine.objects.slot_of
local context, charge = meter.context, meter.charge
local IS_LOADING = 2 -- an index of `context`
local TYPE_RANKS = { number = 1, string = 2, boolean = 3, table = 4 }
local order = {}

local function sort_key(key)
	local kind = type(key)
	if kind == "number" or kind == "string" then
		return key
	elseif kind == "boolean" then
		return if key then 1 else 0
	end
	return slot_of(key) or error("a table with tables or functions as keys has no repeatable order; use a list, or ids as keys", 0)
end

local function precedes(a, b)
	local first, second = sort_key(a), sort_key(b)
	if type(a) ~= type(b) then
		return TYPE_RANKS[type(a)] < TYPE_RANKS[type(b)]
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

-- Returns the number of entries, and whether they form a list. Charges for counting them before the caller can fail.
local function count_entries(subject)
	local count, is_list = 0, true
	for key in next, subject do
		count += 1
		is_list = is_list and key == count
	end
	charge(8 + 2 * count)
	return count, is_list
end
order.count_entries = count_entries

function order.next(subject, after)
	check_table(subject)
	charge(16 * count_entries(subject))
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

local function sorted_iterator(subject)
	check_table(subject)
	local count, is_list = count_entries(subject)
	if is_list and getmetatable(subject) == nil then
		return subject
	end
	charge(100 + 16 * count * (32 - bit32.countlz(count)))
	local keys, kind = table.create(count), type((next(subject)))
	local has_one_key_type = kind == "number" or kind == "string"
	for key in next, subject do
		table.insert(keys, key)
		has_one_key_type = has_one_key_type and type(key) == kind
	end
	table.sort(keys, if has_one_key_type then nil else precedes)
	local index, was_loading = 0, context[IS_LOADING]
	return function()
		meter.check_iterator(was_loading)
		while index < count do
			index += 1
			local value = rawget(subject, keys[index])
			if value ~= nil then
				return keys[index], value
			end
		end
		return nil
	end
end

-- Wraps the operands of every `for ... in`, and replaces any that would iterate in Luau's own order.
function order.each(iterator, subject, position)
	if type(iterator) == "table" then
		local meta = getmetatable(iterator)
		if meta == nil then
			return sorted_iterator(iterator)
		elseif type(meta) ~= "table" then
			error("a table with a protected metatable cannot be walked directly; use pairs", 0)
		elseif rawget(meta, "__iter") == nil then
			if rawget(meta, "__call") == nil then
				return sorted_iterator(iterator)
			end
			return iterator, subject, position
		end
		iterator, subject, position = meta.__iter(iterator)
		if type(iterator) ~= "function" then
			error("__iter must return a function", 0)
		end
	end
	if iterator == order.next and position == nil then
		return sorted_iterator(subject)
	end
	return iterator, subject, position
end

return order
