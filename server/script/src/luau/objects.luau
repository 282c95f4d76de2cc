-- The handles through which scripts read and write objects.
--
-- A handle is an empty, frozen table, so every write to it is checked. Its metatable is the object's `state`, whose
-- `__index` caches the few fields that can be read without calling the host. The current object, whose handler is running,
-- always gets the same handle, so that a call touches little memory. Scripts cannot tell, as no handle outlives a call.

local engine = ...
local meter, link, data, limits = engine.meter, engine.link, engine.data, engine.limits
local context, call_host, log_write, borrow, current = meter.context, link.call_host, link.log_write, data.borrow, link.current
local WORK_LEFT, CALL_NUMBER, HAS_BORROWED = 1, 6, 10 -- indices of `context`

-- The codes of the fields whose writes go to the log. Those with a code below `CACHED_COUNT` are also cached.
local FIELD_CODES = engine.logged_fields
local CACHED_COUNT, GET_WORK, POOL_SIZE = 4, 100, 256
local COORDINATE, HELD_OBJECTS = limits.coordinate, limits.held_objects
-- The key under which an object's cached fields refer to its state. No script can name it.
local STATE = {}

local states, ids, by_id = {}, {}, {} -- `states` and `ids` are by slot; `by_id` holds the states that this round has named
local objects = { states = states }
-- Cached fields are valid for one `round` of handlers. `held_count` objects have been acquired in the call `counted_call`.
local round, counted_call, held_count = 0, 0, 0

local function set_cached_fields(fields, x, y, vx, vy)
	fields.x, fields.y, fields.vx, fields.vy = x, y, vx, vy
end

local function write_field(handle, key, value)
	local state, code = getmetatable(handle), FIELD_CODES[key]
	state.is_pooled = false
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
	return attach_handle({ __index = fields, __newindex = false, handle = false, is_handle = true, slot = slot, round = 0, call = 0, is_pooled = false })
end

local function acquire(state) -- returns the handle, and counts the object toward the call's limit
	local call_number = context[CALL_NUMBER]
	if state.call ~= call_number then
		state.call = call_number
		held_count = if counted_call == call_number then held_count + 1 else 1
		counted_call = call_number
		if held_count > HELD_OBJECTS then
			meter.stop(`one handler is past the limit of {HELD_OBJECTS} objects; find fewer`)
		end
	end
	return state.handle
end

-- A query finds other objects in every call, so their states come from a pool, which stays in the processor's cache. They go
-- back when the call ends, unless they have been written to, since later calls of the round need their cached fields.
local pool, pooled_count = {}, 0

local function take_from_pool(slot)
	pooled_count += 1
	local state = pool[pooled_count] or new_state(slot)
	pool[pooled_count], context[HAS_BORROWED] = state, true
	state.slot, state.round, state.is_pooled = slot, 0, true
	return state
end

function objects.release_pooled()
	for index = 1, pooled_count do
		local state = pool[index]
		if state.is_pooled then
			states[state.slot] = false
		else
			pool[index] = false
		end
	end
	pooled_count, context[HAS_BORROWED] = 0, false
end

local function state_of(slot, x, y, vx, vy, is_named)
	local state = states[slot]
	if not state then
		state = if is_named or pooled_count == POOL_SIZE then new_state(slot) else take_from_pool(slot)
		states[slot] = state
	end
	if state.round ~= round then
		state.round = round
		set_cached_fields(state.__index, x, y, vx, vy)
	end
	return state
end

-- The handle for an entry of a buffer from the host: a slot, four bytes that are not read here, then x, y, vx and vy.
function objects.from_entry(entries, offset)
	local slot = buffer.readi32(entries, offset)
	if slot == current.slot then
		return current.handle
	end
	local x, y = buffer.readf64(entries, offset + 8), buffer.readf64(entries, offset + 16)
	local vx, vy = buffer.readf64(entries, offset + 24), buffer.readf64(entries, offset + 32)
	return acquire(state_of(slot, x, y, vx, vy, false))
end

function objects.begin_round()
	round += 1
	by_id = if next(by_id) == nil then by_id else {}
	return round
end

function objects.from_slot(slot)
	return if slot == current.slot then current.handle else acquire(state_of(slot, call_host("cached_fields", slot)))
end

function objects.from_id(id)
	-- If this leaves less than no work, the handler is stopped at its next charge.
	context[WORK_LEFT] -= GET_WORK
	local cached = by_id[id]
	if cached and cached.round == round then
		return acquire(cached)
	elseif id == nil then
		return nil
	end
	local slot, x, y, vx, vy = call_host("find_by_id", id)
	if not slot or slot == current.slot then
		return slot and current.handle
	end
	local state = state_of(slot, x, y, vx, vy, true)
	if type(id) == "string" then
		by_id[id], state.is_pooled = state, false
	end
	return acquire(state)
end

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
	ids, by_id, pool, pooled_count = {}, {}, {}, 0
	data.clear_caches()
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
