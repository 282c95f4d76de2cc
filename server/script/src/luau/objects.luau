-- The handles through which scripts read and write objects.
--
-- A handle is an empty, frozen table, so every write to it is checked. Its metatable is the object's `state`, whose
-- `__index` caches the few fields that can be read without calling the host. The current object, whose handler is running,
-- always gets the same handle, so that a call touches little memory. Scripts cannot tell, as no handle outlives a call.

local engine = ...
local meter, link, data, limits = engine.meter, engine.link, engine.data, engine.limits
local context, work_counter, call_host, log_write, borrow, current = meter.context, meter.work_counter, link.call_host, link.log_write, data.borrow, link.current
local HELD_COUNT, STRING_WORK_LEFT, CALL_NUMBER, HAS_BORROWED, WRITE_COUNT = 1, 3, 6, 10, 11 -- indices of `context`

-- The codes of the fields whose writes go to the log. Those with a code below `CACHED_COUNT` are also cached.
local FIELD_CODES = engine.logged_fields
local CACHED_COUNT, GET_WORK, POOL_SIZE, ENTRY_BYTES = 4, 100, 256, 40
local COORDINATE, HELD_OBJECTS, TOO_MANY_OBJECTS = limits.coordinate, limits.held_objects, "one handler is past the limit of " .. limits.held_objects .. " objects; find fewer"
-- The key under which an object's cached fields refer to its state. No script can name it.
local STATE = {}

local states, ids, by_id = {}, {}, {} -- `states` and `ids` are by slot; `by_id` holds the states that this epoch has named
local objects = { states = states }
-- Cached fields are valid for one `epoch`.
local epoch = 0

local function set_cached_fields(fields, x, y, vx, vy)
	fields.x, fields.y, fields.vx, fields.vy = x, y, vx, vy
end

local function write_field(handle, key, value)
	local state, code = getmetatable(handle), FIELD_CODES[key]
	state.is_pooled, context[WRITE_COUNT] = false, context[WRITE_COUNT] + (if code and code < CACHED_COUNT then 1 else 0)
	if code and type(value) == "number" and math.abs(value) <= COORDINATE then
		if code < CACHED_COUNT then
			state.__index[key] = value + 0
		end
		log_write(state.slot, code, value)
	elseif key == "data" then
		data.replace(state, value)
	else
		set_cached_fields(state.__index, call_host("write", state.slot, key, value))
	end
end

local uncached_fields = {}

function uncached_fields.__index(fields, key)
	local state = fields[STATE]
	if key == "data" then
		return borrow(state)
	elseif key == "id" then
		local id = ids[state.slot] or link.call_host_without_flush("id", state.slot)
		ids[state.slot] = id
		return id
	end
	return objects.methods[key] or call_host("read", state.slot, key)
end

local function attach_handle(state)
	state.__newindex, state.is_handle, state.__index[STATE] = write_field, true, state
	setmetatable(state.__index, uncached_fields)
	state.handle = table.freeze(setmetatable({}, state))
	return state
end
attach_handle(current)

local function new_state(slot)
	local fields = { x = 0, y = 0, vx = 0, vy = 0, data = nil }
	return attach_handle({ false, __index = fields, __newindex = false, handle = false, is_handle = true, slot = slot, epoch = 0, call = 0, is_pooled = false })
end

local function acquire(state) -- returns the state, and counts the object toward the call's limit
	local call_number = context[CALL_NUMBER]
	if state.call ~= call_number then
		state.call = call_number
		local held = context[HELD_COUNT] + 1
		context[HELD_COUNT] = held
		if held > HELD_OBJECTS then
			meter.stop(TOO_MANY_OBJECTS)
		end
	end
	return state
end

-- A query finds other objects in every call, so their states come from a pool, which stays in the processor's cache. They go
-- back when the call ends, unless they have been written to, since later calls of the epoch need their cached fields.
local pool, pooled_count = {}, 0
-- The states that the queries of this call have found, one query after another, as far as they fit.
local listed, listed_count = table.create(POOL_SIZE, false), 0

local function take_from_pool(slot)
	local used = pooled_count + 1
	if used > POOL_SIZE then
		return new_state(slot)
	end
	local state = pool[used]
	if not state then
		state = new_state(slot)
		pool[used] = state
	end
	state.slot, state.epoch, state.is_pooled, pooled_count = slot, 0, true, used
	return state
end

function objects.release_pooled()
	local states, pool = states, pool
	for index = 1, pooled_count do
		local state = pool[index]
		if state.is_pooled then
			states[state.slot] = false
		else
			pool[index] = false
		end
	end
	pooled_count, listed_count, context[HAS_BORROWED] = 0, 0, false
end

local function state_of(slot, is_named, x, y, vx, vy)
	local state = states[slot]
	if not state then
		state = if is_named then new_state(slot) else take_from_pool(slot)
		states[slot], context[HAS_BORROWED] = state, true
	end
	if state.epoch ~= epoch then
		state.epoch = epoch
		set_cached_fields(state.__index, x, y, vx, vy)
	end
	return state
end

-- Lists a state for each entry of a buffer from the host, from the offset `start` on. An entry has a slot, four bytes that are
-- not read here, then x, y, vx and vy. Returns a list, the index before the first of those states, and their number.
--
-- A rewritten `for` goes through them, so unless `is_free` this charges what `order.each` would. It runs for every neighbour of
-- every agent, so the usual cases of `take_from_pool`, `acquire` and `charge` are inlined.
function objects.list_states(entries: buffer, count: number, start, is_free)
	local list, base = listed, listed_count
	if base + count <= POOL_SIZE then
		listed_count += count
	else
		list, base = table.create(count), 0
	end
	local states, pool, current, epoch, call_number = states, pool, current, epoch, context[CALL_NUMBER]
	local own_slot, used, held = current.slot, pooled_count, context[HELD_COUNT]
	for index = 1, count do
		local offset = (start or 0) + (index - 1) * ENTRY_BYTES
		local slot = buffer.readi32(entries, offset)
		if slot == own_slot then
			list[base + index] = current
			continue
		end
		local state, is_stale = states[slot], true
		if state then
			is_stale = state.epoch ~= epoch
		else
			state = pool[used + 1]
			if state then
				state.slot, state.is_pooled, used = slot, true, used + 1
			else
				pooled_count = used
				state = take_from_pool(slot)
				used = pooled_count
			end
			states[slot] = state
		end
		if is_stale then
			local fields = state.__index
			fields.x = buffer.readf64(entries, offset + 8)
			fields.y = buffer.readf64(entries, offset + 16)
			fields.vx = buffer.readf64(entries, offset + 24)
			fields.vy = buffer.readf64(entries, offset + 32)
			state.epoch = epoch
		end
		if state.call ~= call_number then
			state.call, held = call_number, held + 1
		end
		list[base + index] = state
	end
	pooled_count, context[HELD_COUNT], context[HAS_BORROWED] = used, held, true
	if held > HELD_OBJECTS then
		meter.stop(TOO_MANY_OBJECTS)
	end
	local work = if is_free then 0 else 8 + 2 * count
	if context[STRING_WORK_LEFT] == 0 and buffer.readf64(work_counter, 0) >= work then
		buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - work)
	else
		meter.charge(work)
	end
	return list, base, count
end

-- A new list of the handles for so many entries.
function objects.list_handles(entries, count, start)
	local list, base = objects.list_states(entries, count, start, true)
	local handles = table.create(count)
	for index = 1, count do
		handles[index] = list[base + index].handle
	end
	return handles
end

-- `WRITE_COUNT` when the last round began.
local writes_at_start = 0

-- Returns the number of the epoch. It goes on if this round follows straight on another, in which nothing has been moved.
function objects.begin_round(is_continuation)
	if not is_continuation or context[WRITE_COUNT] ~= writes_at_start then
		epoch += 1
		by_id = if next(by_id) == nil then by_id else {}
	end
	writes_at_start = context[WRITE_COUNT] + 1
	context[WRITE_COUNT] = writes_at_start
	return epoch
end

function objects.from_slot(slot)
	return if slot == current.slot then current.handle else acquire(state_of(slot, false, call_host("cached_fields", slot))).handle
end

-- Makes `world.get`. With `gives_fields`, that also returns the object's cached fields and its state. Neither form calls the other, since the depth of
-- calls must stay as it is.
local function make_getter(gives_fields)
	return function(id)
		local state = rawget(by_id, id)
		local work_counter = work_counter
		-- If this leaves less than no work, the handler is stopped at its next charge.
		buffer.writef64(work_counter, 0, buffer.readf64(work_counter, 0) - GET_WORK)
		if state and state.epoch == epoch then
			acquire(state)
		elseif id == nil then
			return nil
		else
			local slot, x, y, vx, vy = call_host("find_by_id", id)
			if not slot then
				return nil
			elseif slot == current.slot then
				state = current
			else
				state = state_of(slot, true, x, y, vx, vy)
				if type(id) == "string" then
					by_id[id], state.is_pooled = state, false
				end
				acquire(state)
			end
		end
		if gives_fields then
			return state.handle, state.__index, state
		end
		return state.handle
	end
end
objects.from_id, objects.with_fields_from_id = make_getter(false), make_getter(true)

-- The handle of an object whose spawn is still pending. Its slot is negative, and only the spawning handler can have it.
function objects.from_pending_spawn(slot)
	local state = new_state(slot)
	ids[slot] = nil
	data.evict(slot)
	set_cached_fields(state.__index, call_host("cached_fields", slot))
	return state.handle
end

-- For a handle, a number that sorts objects in spawn order, with pending spawns last. For any other value, nil.
function objects.slot_of(value)
	local state = type(value) == "table" and getmetatable(value)
	if type(state) == "table" and rawget(state, "__newindex") == write_field then
		return if state.slot < 0 then 2 ^ 32 - state.slot else state.slot
	end
	return nil
end

function objects.clear_caches()
	table.clear(states)
	ids, by_id, pool, pooled_count, listed = {}, {}, {}, 0, table.create(POOL_SIZE, false)
	data.clear_caches()
end

-- Whether the cached fields of a state are those of its object.
function objects.is_fresh(state)
	return state.epoch == epoch
end

-- The handle for one entry of a buffer from the host.
function objects.handle_at(entries: buffer, offset: number)
	local slot = buffer.readi32(entries, offset)
	if slot == current.slot then
		return current.handle
	end
	local x, y = buffer.readf64(entries, offset + 8), buffer.readf64(entries, offset + 16)
	return acquire(state_of(slot, false, x, y, buffer.readf64(entries, offset + 24), buffer.readf64(entries, offset + 32))).handle
end

-- What `object:name(…)` calls.
objects.methods = {}

for _, name in { "tile", "set_tile", "cell_at", "cell_center" } do
	objects.methods[name] = function(handle, first, second, third)
		if not objects.slot_of(handle) then
			error(`{name} needs its object; call it with a colon, as in map:{name}(…)`, 0)
		end
		return call_host(name, getmetatable(handle).slot, first, second, third)
	end
end

return objects
