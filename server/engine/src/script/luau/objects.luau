-- Objects as scripts see them.
--
-- A handle is an empty, frozen table, so every write to it is checked. Its metatable is its `state`, whose `__index`
-- holds the few fields that are read without asking the world.

local engine = ...
local meter, link, data, limits = engine.meter, engine.link, engine.data, engine.limits
local ask, log, lend = link.ask, link.log, data.lend

-- The fields whose writes can wait in the log, each with its code. The first four are also kept here.
local CODES = engine.logged_fields
local KEPT = 4
local COORDINATE, HELD_OBJECTS = limits.coordinate, limits.held_objects
-- A key that no script can name.
local STATE = {}

local objects = {}
local states, by_id = {}, {}
-- Kept fields are good for one `round` of handlers, and objects are counted for one `call`.
local round, call, held = 0, 0, 0

local function refresh(fields, x, y, vx, vy)
	fields.x, fields.y, fields.vx, fields.vy = x, y, vx, vy
end

local function assign(handle, key, value)
	local state, code = getmetatable(handle), CODES[key]
	if code and type(value) == "number" and math.abs(value) <= COORDINATE then
		if code < KEPT then
			state.__index[key] = value + 0
		end
		log(state.slot, code, value)
	elseif key == "data" then
		data.replace(state, value)
	else
		refresh(state.__index, ask("write", state.slot, key, value))
	end
end

local unkept = {}

function unkept.__index(fields, key)
	local state = fields[STATE]
	if key == "data" then
		return lend(state)
	elseif key == "id" then
		fields.id = ask("id", state.slot)
		return fields.id
	end
	return ask("read", state.slot, key)
end

local function new_state(slot)
	local state = { __index = false, __newindex = assign, handle = false, is_handle = true, slot = slot, round = 0, call = 0, cache = false }
	state.__index = setmetatable({ x = 0, y = 0, vx = 0, vy = 0, data = nil, [STATE] = state }, unkept)
	state.handle = table.freeze(setmetatable({}, state))
	return state
end

local function count(state)
	if state.call ~= call then
		state.call = call
		held += 1
		if held > HELD_OBJECTS then
			meter.stop(`one handler is past the limit of {HELD_OBJECTS} objects; find fewer`)
		end
	end
	return state.handle
end

local function state_of(slot, x, y, vx, vy)
	local state = states[slot]
	if not state then
		state = new_state(slot)
		states[slot] = state
	end
	if state.round ~= round then
		state.round = round
		refresh(state.__index, x, y, vx, vy)
	end
	return state
end

-- The object of an entry in a buffer: a slot, four bytes for the caller, and the kept fields.
local function from_entry(entries, at)
	local x, y = buffer.readf64(entries, at + 8), buffer.readf64(entries, at + 16)
	local vx, vy = buffer.readf64(entries, at + 24), buffer.readf64(entries, at + 32)
	return count(state_of(buffer.readi32(entries, at), x, y, vx, vy))
end
objects.from_entry = from_entry

-- The object that a handler is about to be called on.
function objects.begin_call(entries, at)
	call += 1
	held = 0
	return from_entry(entries, at)
end

function objects.begin_round()
	round += 1
end

function objects.from_slot(slot)
	return count(state_of(slot, ask("place", slot)))
end

function objects.from_id(id)
	local state = by_id[id]
	if not state or state.round ~= round or rawget(state.__index, "id") ~= id then
		local slot = ask("locate", id)
		if not slot then
			return nil
		end
		state = state_of(slot, ask("place", slot))
		local own_id = state.handle.id
		by_id[own_id] = state
	end
	return count(state)
end

-- An object that has yet to join. Only the handler that spawned it can have it.
function objects.unborn(slot)
	local state = new_state(slot)
	refresh(state.__index, ask("place", slot))
	return state.handle
end

-- Orders objects by when they were spawned. It is nil for all else.
function objects.slot_of(value)
	local state = type(value) == "table" and getmetatable(value)
	if type(state) == "table" and rawget(state, "__newindex") == assign then
		return if state.slot < 0 then 2 ^ 32 - state.slot else state.slot
	end
	return nil
end

function objects.forget_data(slot)
	if states[slot] then
		states[slot].cache = false
	end
end

function objects.forget()
	states, by_id = {}, {}
	data.forget()
end

return objects
