-- Gives scripts each object's `data` as a plain table. The tables are cached from tick to tick, and when a handler ends,
-- they are compared with a copy to find its changes. A cached table always equals a freshly loaded one and is charged the
-- same work, so scripts cannot observe the cache. Small data is preloaded before its own object's handler starts. Data is
-- compared only if the handler has stored in a table that may be a part of it, and not just set numbers of its own by name.

local engine = ...
local link, context, work_counter, out_of_work = engine.link, engine.meter.context, engine.meter.work_counter, engine.meter.out_of_work
local call_host, log_write, current, columns, column_by_key = link.call_host, link.log_write, link.current, engine.columns, engine.columns.by_key
local DATA_DIRTY, OWN_DATA_DIRTY, HAS_BORROWED, CALL_NUMBER = 5, 9, 10, 6 -- indices of `context`
local MAX_PRELOAD_WORK = 1000

-- By slot: what `load` returns; the data if it is small, or false if it is large; the work of each use of small data; whether any number fits it; and for small data without inner tables, the last call that has paid to read it without borrowing.
local caches, preloaded, use_work, has_room, last_read = {}, {}, {}, {}, {}
local data = { preloaded = preloaded, use_work = use_work, last_read = last_read }
-- The states of the objects whose data the running handler has accessed. Each has that data at the index `BORROWED`.
local borrowed, borrowed_count, BORROWED = {}, 0, 1
local needs_full_store, has_cached_field = false, false -- the second says whether any of them has it in its cached fields too
-- The keys whose numbers the last `compare` found changed.
local changed_keys = {}
local key_codes = {} -- the code by which the write log names each key of `data`

-- Appends three items to `cache` for `subject`, and for each table inside it: the table, a copy, and its number of entries.
local function add_copies(cache, subject)
	local index = #cache
	cache[index + 1], cache[index + 2], cache[index + 3] = subject, table.clone(subject), 0
	for _, value in subject do
		cache[index + 3] += 1
		if type(value) == "table" then
			add_copies(cache, value)
		end
	end
end

local function evict(slot)
	caches[slot], preloaded[slot], last_read[slot] = nil, nil, nil; columns.forget(slot)
end
data.evict = evict

local function mark_borrowed(state, value)
	state[BORROWED] = value
	borrowed_count += 1
	borrowed[borrowed_count], context[HAS_BORROWED] = state, true
	return value
end

-- Returns a cache, which lists the work of each use, whether any number fits the size limit, and then what `add_copies` adds.
local function load(slot)
	local value, work, has_room_for_numbers = call_host("load_data", slot, math.huge)
	if type(value) ~= "table" then -- such data is not cached
		return nil, value, work
	end
	local cache = { work, has_room_for_numbers }
	add_copies(cache, value)
	cache[3] = preloaded[slot] or value
	caches[slot] = cache
	return cache
end

-- Loads and returns small data. If it has no inner tables, its copy is put off until the first comparison, for locality.
function data.preload(slot)
	local cache = caches[slot]
	if not cache then
		local value, work, has_room_for_numbers = call_host("load_data", slot, MAX_PRELOAD_WORK)
		local is_flat = true
		value = type(value) == "table" and value
		for _, entry in value or {} do
			is_flat = is_flat and type(entry) ~= "table"
		end
		if is_flat then
			caches[slot], preloaded[slot], use_work[slot], has_room[slot], last_read[slot] = false, value, work, has_room_for_numbers, value and 0 -- no holes, so that they stay arrays
			return value
		end
		cache = load(slot)
	end
	preloaded[slot], use_work[slot], has_room[slot], last_read[slot] = cache[1] <= MAX_PRELOAD_WORK and cache[3], cache[1], cache[2], cache[1] <= MAX_PRELOAD_WORK and #cache == 5 and 0
	return preloaded[slot]
end

function data.borrow(state) -- `handle.data` while the cached fields lack it; the first use in a call is charged
	if state[BORROWED] then return data.cache_field(state, state[BORROWED]) end
	local value, work, cache = preloaded[state.slot], use_work[state.slot], nil
	if not value then
		cache = caches[state.slot]
		if not cache then cache, value, work = load(state.slot) end
		if not cache then
			engine.meter.charge(work)
			return value
		end
		value, work = cache[3], cache[1]
	end
	if last_read[state.slot] ~= context[CALL_NUMBER] then buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - work) end
	if last_read[state.slot] ~= context[CALL_NUMBER] and buffer.readf64(work_counter, 0) < 0 then out_of_work() end
	return data.cache_field(state, mark_borrowed(state, value))
end

-- Copies frozen tables, so that a script's constant can be assigned to `data` and then changed there. Only a frozen
-- table needs a copy: any other was made by the running handler, or is some object's data.
local function mutable_copy(value)
	if type(value) ~= "table" or not table.isfrozen(value) then
		return value
	end
	local copy = table.clone(value)
	for key, entry in copy do
		copy[key] = mutable_copy(entry)
	end
	return copy
end

function data.replace(state, value)
	call_host("store_data", state.slot, value)
	evict(state.slot)
	context[DATA_DIRTY] = true
	data.cache_field(state, mark_borrowed(state, if value == nil then {} else mutable_copy(value)))
end

-- Stores borrowed data whole when the handler ends, since no comparison would notice a metatable or a frozen table.
function data.force_full_store()
	needs_full_store, context[DATA_DIRTY] = true, true
end

-- Returns how many numbers at the top level of the data have changed, or nil if anything else has.
local function compare(cache)
	local changes = 0
	for index = 3, #cache, 3 do
		local subject, copy, size = cache[index], cache[index + 1], cache[index + 2]
		for key, value in subject do
			local old = copy[key]
			if value == 0 then
				-- JSON has no negative zero.
				subject[key] = 0
			end
			if value ~= old then
				local is_number = type(value) == "number" and type(old) == "number" and value - value == 0
				if not (is_number and index == 3 and cache[2] and type(key) == "string") then
					return nil
				end
				changes += 1
				changed_keys[changes] = key
			end
			size -= 1
		end
		if size ~= 0 then
			return nil
		end
	end
	return changes
end

local function log_number(slot, key, number)
	local code = key_codes[key]
	if not code then
		code = link.call_host_without_flush("key_code", key)
		key_codes[key] = code
	end
	local column = rawget(column_by_key, key)
	if column then
		column[slot] = number + 0
	end
	log_write(slot, code, number)
end

local function write_back(state)
	local fields = state.__index
	local value = state[BORROWED] or rawget(fields, "data")
	if value == nil then
		return
	end
	state[BORROWED], fields.data = false, nil
	local cache = caches[state.slot] or preloaded[state.slot] and load(state.slot)
	local changes = cache and not needs_full_store and compare(cache)
	if not changes then
		evict(state.slot)
		call_host("store_data", state.slot, value)
		return
	end
	for index = 1, changes do
		local key = changed_keys[index]
		cache[4][key] = value[key]
		log_number(state.slot, key, value[key])
	end
end

-- Before a rewritten script sets a key of its own data, it adds that key and its old value to the end of `context`, while there
-- is room. This logs those keys if each was and is a number, which spares a comparison with the copy. Says whether it has.
local NOTED_COUNT, MAX_NOTED = 12, 16 -- an index of `context`; the most items that follow it
local new_values = table.create(NOTED_COUNT + MAX_NOTED, 0)

local function log_noted()
	local context, slot = context, current.slot
	local value, count = preloaded[slot], context[NOTED_COUNT]
	if not value or count > MAX_NOTED or not has_room[slot] then
		return false
	end
	for index = NOTED_COUNT + 1, NOTED_COUNT + count, 2 do
		local new = value[context[index]]
		if type(new) ~= "number" or type(context[index + 1]) ~= "number" or new - new ~= 0 then
			return false
		end
		new_values[index] = new
	end
	for index = NOTED_COUNT + 1, NOTED_COUNT + count, 2 do
		local key, new = context[index], new_values[index]
		if new == 0 then
			-- JSON has no negative zero.
			value[key] = 0
		end
		if new ~= context[index + 1] then
			if caches[slot] then
				caches[slot][4][key] = new
			end
			log_number(slot, key, new)
		end
	end
	return true
end

-- Writes back all data that the handler has changed. After an error it can be called again for the remaining objects.
function data.write_back()
	local context = context
	local is_dirty = context[DATA_DIRTY]
	if is_dirty or context[OWN_DATA_DIRTY] and not log_noted() then
		write_back(current)
	elseif borrowed_count == 0 and not has_cached_field then
		context[NOTED_COUNT], context[OWN_DATA_DIRTY] = 0, false
		return
	end
	context[NOTED_COUNT] = 0
	if not is_dirty and not has_cached_field then
		local borrowed = borrowed
		for index = 1, borrowed_count do
			borrowed[index][BORROWED], borrowed[index] = false, false
		end
		borrowed_count = 0
	end
	while borrowed_count > 0 do
		local state = borrowed[borrowed_count]
		borrowed[borrowed_count] = false
		borrowed_count -= 1
		if is_dirty then
			write_back(state)
		else
			state[BORROWED], state.__index.data = false, nil
		end
	end
	needs_full_store, has_cached_field, context[DATA_DIRTY], context[OWN_DATA_DIRTY] = false, false, false, false
end

function data.clear_caches()
	caches, key_codes = {}, {}
	table.clear(preloaded)
	table.clear(use_work)
	table.clear(has_room)
	table.clear(last_read)
	columns.clear()
end

function data.cache_field(state, value)
	state.__index.data, has_cached_field = value, true
	return value
end

-- `handle.data` for a rewritten script, which has the state at hand. Filling the cached field would take longer than this.
function data.read(state)
	local value = state[BORROWED]
	if value then
		return value
	end
	local slot = state.slot
	value = preloaded[slot]
	if not value or slot == current.slot then
		return state.__index.data
	end
	if last_read[slot] ~= context[CALL_NUMBER] then
		buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - use_work[slot])
		if buffer.readf64(work_counter, 0) < 0 then
			out_of_work()
		end
	end
	mark_borrowed(state, value)
	return value
end

-- Replaces each small table that has no inner tables by a copy, in the order of the slots, which is that of the calls. Tables are
-- loaded when they are first read, so those of neighbours lie all over the heap. No handler may be running.
function data.compact()
	for slot, read_in in last_read do
		if read_in then
			preloaded[slot] = table.clone(preloaded[slot])
			if caches[slot] then
				caches[slot][3] = preloaded[slot]
			end
		end
	end
end

return data
