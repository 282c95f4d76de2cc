-- Lets a rewritten `for` over `world.near` read its objects from the host's entries, without a handle for each.

local engine = ...
local meter, data, objects = engine.meter, engine.data, engine.objects
local context, work_counter, current, current_fields = meter.context, meter.work_counter, engine.link.current, engine.link.current_fields
local states, preloaded, use_work, last_read = objects.states, data.preloaded, data.use_work, data.last_read
local CALL_NUMBER, HAS_BORROWED, WRITE_COUNT = 6, 10, 11 -- indices of `context`
local BORROWED = 1 -- an index of a state

local loop_reads = {}

-- Returns the `WRITE_COUNT` until which the object of an entry has these `x`, `y`, `vx` and `vy`. For the current object, which
-- changes its velocity without a count, it returns nothing but false.
function loop_reads.fields(entries: buffer, offset: number)
	local slot = buffer.readi32(entries, offset)
	if slot == current.slot then
		return false
	end
	local state = states[slot]
	if state and objects.is_fresh(state) then
		local fields = state.__index
		return context[WRITE_COUNT], fields.x, fields.y, fields.vx, fields.vy
	end
	local x, y = buffer.readf64(entries, offset + 8), buffer.readf64(entries, offset + 16)
	return context[WRITE_COUNT], x, y, buffer.readf64(entries, offset + 24), buffer.readf64(entries, offset + 32)
end

-- Charges the running `call` for an object's `data`, and notes that it has paid.
local function charge_first_read(slot, call)
	local work_left = buffer.readf64(work_counter, 0) - use_work[slot]
	last_read[slot] = call
	buffer.writef64(work_counter, 0, work_left)
	if work_left < 0 then
		meter.out_of_work()
	end
end

-- The `data` of an entry's object, for a script that only reads one of its keys. Small data without inner tables cannot be
-- changed that way, so it is not borrowed.
function loop_reads.data_to_read(entries: buffer, offset: number)
	local context, slot = context, buffer.readi32(entries, offset)
	if slot == current.slot then
		return current_fields.data
	elseif context[HAS_BORROWED] then
		local state = states[slot]
		if state and state[BORROWED] then
			return state[BORROWED]
		end
	end
	local read_in, call = last_read[slot], context[CALL_NUMBER]
	if not read_in then
		if preloaded[slot] == nil then
			data.preload(slot)
		end
		if not last_read[slot] then
			return objects.handle_at(entries, offset).data
		end
	end
	if read_in ~= call then
		charge_first_read(slot, call)
	end
	return preloaded[slot]
end

-- `data_to_read(entries, offset)[key]`, through the column of that key.
function loop_reads.read_key(entries: buffer, offset: number, column, key)
	local context, slot = context, buffer.readi32(entries, offset)
	if slot == current.slot then
		return current_fields.data[key]
	end
	local read_in, call = last_read[slot], context[CALL_NUMBER]
	if not read_in or context[HAS_BORROWED] and states[slot] then
		return loop_reads.data_to_read(entries, offset)[key]
	elseif read_in ~= call then
		charge_first_read(slot, call)
	end
	local value = column[slot]
	if value == nil then
		value = preloaded[slot][key]
		if value ~= nil then
			column[slot] = value
		end
	end
	return value
end

return loop_reads
