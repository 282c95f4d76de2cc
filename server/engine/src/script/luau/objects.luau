-- Objects as scripts see them.
--
-- A handle is an empty, frozen table, so every write to it is checked. Its metatable is its `state`, whose `__index`
-- holds the few fields that are read without asking the world. The object whose handler is running always has
-- the same handle, `me`, so that a call touches little memory. No handle outlives a call, so that never shows.

local engine = ...
local meter, link, data, limits = engine.meter, engine.link, engine.data, engine.limits
local gauge, ask, log, lend, me = meter.gauge, link.ask, link.log, data.lend, link.me

-- The fields whose writes can wait in the log, each with its code. The first four are also kept here.
local CODES = engine.logged_fields
local KEPT = 4
local GET_WORK = 100
local COORDINATE, HELD_OBJECTS = limits.coordinate, limits.held_objects
-- A key that no script can name.
local STATE = {}

local states, ids, by_id = {}, {}, {}
local objects = { states = states }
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
		local id = ids[state.slot] or link.ask_at_once("id", state.slot)
		ids[state.slot] = id
		return id
	end
	return ask("read", state.slot, key)
end

local function complete(state)
	state.__newindex, state.is_handle, state.__index[STATE] = assign, true, state
	setmetatable(state.__index, unkept)
	state.handle = table.freeze(setmetatable({}, state))
	return state
end
complete(me)

local function new_state(slot)
	local fields = { x = 0, y = 0, vx = 0, vy = 0, data = nil }
	return complete({ __index = fields, __newindex = false, handle = false, is_handle = true, slot = slot, round = 0, call = 0, named = 0 })
end

local function count(state)
	local now = gauge[6]
	if state.call ~= now then
		state.call = now
		held = if call == now then held + 1 else 1
		call = now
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
function objects.from_entry(entries, at)
	local slot = buffer.readi32(entries, at)
	if slot == me.slot then
		return me.handle
	end
	local x, y = buffer.readf64(entries, at + 8), buffer.readf64(entries, at + 16)
	local vx, vy = buffer.readf64(entries, at + 24), buffer.readf64(entries, at + 32)
	return count(state_of(slot, x, y, vx, vy))
end

function objects.begin_round()
	round += 1
	return round
end

function objects.from_slot(slot)
	return if slot == me.slot then me.handle else count(state_of(slot, ask("place", slot)))
end

function objects.from_id(id)
	-- The handler is stopped when it next pays, if this leaves it in debt.
	gauge[1] -= GET_WORK
	local known = by_id[id]
	if known and known.round == round and known.named == round then
		return count(known)
	elseif id == nil then
		return nil
	end
	local slot, x, y, vx, vy = ask("locate", id)
	if not slot or slot == me.slot then
		return slot and me.handle
	end
	local state = state_of(slot, x, y, vx, vy)
	if type(id) == "string" then
		by_id[id], state.named = state, round
	end
	return count(state)
end

-- An object that has yet to join. Only the handler that spawned it can have it.
function objects.unborn(slot)
	local state = new_state(slot)
	ids[slot] = nil
	data.drop(slot)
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

function objects.forget()
	table.clear(states)
	ids, by_id = {}, {}
	data.forget()
end

return objects
