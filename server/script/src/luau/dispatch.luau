-- The entry points that the host calls: loading a script, running a round of handlers, and collecting garbage.

local engine = ...
local meter, link, objects, neighbours, loop_reads, limits = engine.meter, engine.link, engine.objects, engine.neighbours, engine.loop_reads, engine.limits
local context, work_counter, data, states = meter.context, meter.work_counter, engine.data, objects.states
local current, current_fields, write_back = link.current, link.current_fields, data.write_back
local HELD_COUNT, IS_LOADING, STRING_WORK_LEFT, VELOCITY_DIRTY, DATA_DIRTY, CALL_NUMBER, LOG_LENGTH = 1, 2, 3, 4, 5, 6, 7 -- indices of `context`
local LOG_HAS_FIELDS, OWN_DATA_DIRTY, HAS_BORROWED, release_pooled = 8, 9, 10, objects.release_pooled
local ENTRY_BYTES, LOG_ENTRY_BYTES = 40, 24
local BASE_WORK = limits.base_work
local CALL_WORK = 100
-- A round ends after this much work, so that the host can collect garbage.
local ROUND_WORK = 400_000
local STATE_HINT = "a script keeps no state of its own, so keep what changes in self.data"

local dispatch = { clear_caches = objects.clear_caches, evict_data = data.evict, compact_data = data.compact }
local handlers, calls = {}, engine.calls

-- What a rewritten script counts its work with. `PROLOGUE` in `rewrite/mod.rs` says why it is a table.
local script_meter = { readf64 = buffer.readf64, writef64 = buffer.writef64, counter = work_counter, out_of_work = meter.out_of_work }

-- The charge that other scripts have inline. Unlike `meter.charge`, it cannot draw on `STRING_WORK_LEFT`.
function script_meter.charge(work)
	local work_left = buffer.readf64(work_counter, 0) - work
	buffer.writef64(work_counter, 0, work_left)
	if work_left < 0 then
		meter.out_of_work()
	end
end
table.freeze(script_meter)

local function to_failure(err)
	if meter.fatal_failure then
		return meter.fatal_failure
	end
	local limit_message, kind = meter.limit_message(err), type(err)
	local message = limit_message or (if kind == "string" or kind == "number" then tostring(err) else `the error is a {kind}`)
	message = string.gsub(string.sub(message, 1, 4096), "^%a+:%d+: ", "")
	if message == "attempt to modify a readonly table" then
		message ..= `: globals and a script's own tables are read-only (table.clone copies one), and a field such as tags is written whole; {STATE_HINT}`
	end
	return { message = message, line = meter.script_line(), source = meter.script_function(), is_fatal = limit_message ~= nil }
end

-- Runs `action`. Returns nil, or a failure: its `message`, its `line`, and `is_fatal` if it reached a limit.
local function run_protected(action)
	local succeeded, failure = xpcall(action, to_failure)
	if succeeded then
		return nil
	end
	local fatal_failure = meter.fatal_failure
	meter.fatal_failure = nil
	if type(failure) ~= "table" then
		failure = fatal_failure or { message = meter.limit_message(failure) or "stack overflow", is_fatal = true }
	end
	failure.is_fatal = failure.is_fatal or fatal_failure ~= nil
	return failure
end

local function refuse(name, is_global)
	if is_global then
		error(`globals are read-only, so "{name}" cannot be set; write "local" before it, and keep what changes in self.data`, 0)
	end
	error(`the local "{name}" outlives this handler and would be lost in a restart; {STATE_HINT}`, 0)
end

-- Runs a script's top level, and numbers its handlers from `first`. Returns a failure or nil, the work that is left, the
-- script's table, which handlers it has, and the values of all variables that outlive the loading.
function dispatch.load(chunk, work, first)
	local getters, constants, present, module = {}, {}, {}, nil
	local function keep(getter)
		meter.charge(100)
		table.insert(getters, getter)
	end
	context[IS_LOADING], context[STRING_WORK_LEFT] = true, 0
	buffer.writef64(work_counter, 0, work)
	local failure = run_protected(function()
		module = chunk(context, work_counter, script_meter, meter.charge_result, engine.globals.power, engine.order.each, keep, refuse, current.handle, current_fields, objects.with_fields_from_id, neighbours.search, engine.world.call_find, objects.list_states, data.read, neighbours.search_for_loop, loop_reads.fields, loop_reads.data_to_read, loop_reads.read_key, objects.handle_at)()
		if type(module) ~= "table" then
			error(`a script must return a table of handlers, not {type(module)}; end it with "return" and that table, and send it with curl --data-binary, since -d drops line breaks`, 0)
		end
		for index, name in engine.handler_names do
			local handler = if index <= engine.checked_handlers then module[name] else rawget(module, name)
			if handler ~= nil and type(handler) ~= "function" and index <= engine.checked_handlers then
				error(`the handler "{name}" is a {type(handler)}; make it a function`, 0)
			end
			handlers[first + index - 1], present[index] = type(handler) == "function" and handler, type(handler) == "function"
		end
	end)
	context[IS_LOADING] = false
	write_back()
	for _, getter in getters do
		table.insert(constants, getter() or false)
	end
	return failure, buffer.readf64(work_counter, 0) + context[STRING_WORK_LEFT], module, present, constants
end

-- These are set by `dispatch.run` for each round.
local is_continuation, first_call, call_count, equal_share, work_floor, shared_argument, call_arguments
-- By the id of a handler, the work that it has left in this tick. That of `running_id` is out of date while a round runs.
local handler_work, running_id = {}, nil
-- The work that was left before the running call, to all handlers together and to `running_id`. A buffer is the quickest to write.
local work_before, OF_TICK, OF_HANDLER = buffer.create(16), 0, 8

-- The work that a call may do. It multiplies, since no call can start before this is known, and `// 4` is a slow division.
local function share_of(own_work, remaining, base, equal, floor)
	return if own_work > floor then math.max(math.floor(math.max(own_work, remaining) * 0.25), equal) + base else 0
end

-- The index, from 0, of the running call within its round.
local function call_index()
	return context[CALL_NUMBER] - first_call
end
dispatch.call_index = call_index

-- Makes the calls of one round. The loop runs for every scripted object in every tick, so it uses locals and inlined code.
local function run_round()
	local epoch, remaining, call_number = objects.begin_round(is_continuation), buffer.readf64(work_before, OF_TICK), context[CALL_NUMBER]
	local context, calls, states, preloaded, current, current_fields, handle = context, calls, states, data.preloaded, current, current_fields, current.handle
	local log, log_bytes, velocity_code, round_end = engine.log, buffer.len(engine.log), engine.velocity_code, remaining - ROUND_WORK
	local shared_argument, call_arguments, work_before, work_counter = shared_argument, call_arguments, work_before, work_counter
	local base_work, equal_share, work_floor, has_first_rules = BASE_WORK, equal_share, work_floor, meter.has_first_rules
	local last_id, handler, own_work = 0, nil, 0
	for offset = 0, (call_count - 1) * ENTRY_BYTES, ENTRY_BYTES do
		local slot, handler_id, argument = buffer.readi32(calls, offset), buffer.readi32(calls, offset + 4), shared_argument
		if handler_id ~= last_id then
			if handler then
				handler_work[last_id] = own_work
			end
			last_id, running_id, handler = handler_id, handler_id, handlers[handler_id]
			own_work = if has_first_rules then remaining else handler_work[handler_id]
			buffer.writef64(work_before, OF_HANDLER, own_work)
		end
		local share = share_of(own_work, remaining, base_work, equal_share, work_floor)
		buffer.writef64(work_counter, 0, share)
		context[STRING_WORK_LEFT] = 0
		context[HELD_COUNT] = 0
		current.slot = slot
		local state = states[slot]
		if call_arguments then
			current_fields.data = nil
			-- An object can have several calls in this round, so an earlier one may have made its entry stale.
			current_fields.x, current_fields.y, current_fields.vx, current_fields.vy = link.call_host("cached_fields", slot)
			argument = call_arguments[offset // ENTRY_BYTES + 1]
			argument = if type(argument) == "number" then objects.from_slot(argument) else argument
		elseif state and state.epoch == epoch then
			local fields = state.__index
			current_fields.x, current_fields.y, current_fields.vx, current_fields.vy = fields.x, fields.y, fields.vx, fields.vy
		else
			current_fields.x = buffer.readf64(calls, offset + 8)
			current_fields.y = buffer.readf64(calls, offset + 16)
			current_fields.vx = buffer.readf64(calls, offset + 24)
			current_fields.vy = buffer.readf64(calls, offset + 32)
		end
		if state then
			state.epoch = 0
		elseif state == nil then
			-- Filling the hole keeps `states` an array, which is quicker to index than a hash table.
			states[slot] = false
		end
		local value = preloaded[slot]
		if not value then
			current_fields.data = nil
			value = value == nil and data.preload(slot) or nil
		end
		current_fields.data = value

		handler(handle, argument)

		if context[DATA_DIRTY] or context[OWN_DATA_DIRTY] or context[HAS_BORROWED] then
			write_back()
			if context[HAS_BORROWED] then release_pooled() end
		end
		local change = buffer.readf64(work_counter, 0) + context[STRING_WORK_LEFT] - share - CALL_WORK
		remaining += change
		own_work += change
		-- This comes late, so that the handler's last calculations have had time to finish.
		if context[VELOCITY_DIRTY] then
			-- An inlined copy of `log_velocity` in `link.luau`.
			local logged = context[LOG_LENGTH]
			if logged < log_bytes then
				local vx, vy = current_fields.vx, current_fields.vy
				buffer.writei32(log, logged, slot)
				buffer.writei32(log, logged + 4, velocity_code)
				buffer.writef64(log, logged + 8, vx)
				buffer.writef64(log, logged + 16, vy)
				context[VELOCITY_DIRTY], context[LOG_LENGTH], context[LOG_HAS_FIELDS] = false, logged + LOG_ENTRY_BYTES, true
			else
				link.flush()
			end
		end
		call_number += 1
		context[CALL_NUMBER] = call_number
		buffer.writef64(work_before, OF_TICK, remaining)
		buffer.writef64(work_before, OF_HANDLER, own_work)
		if remaining <= round_end then
			return
		end
	end
end

-- Makes the first `count` calls in `engine.calls`, each with `argument` or with its own item of `arguments`, and stops at the
-- first failure. Returns how many succeeded, the work that is left for the tick, the unused random numbers, and the failure if there was one.
-- `continues_list` says that the last round was of the same list of calls, so that only its handlers can have changed the world.
function dispatch.run(host, near, tick, has_first_rules, continues_list, count, argument, arguments, work_left, is_first_round, per_handler, equal, floor)
	link.host, link.near, engine.world.properties.tick, meter.has_first_rules = host, near, tick, has_first_rules
	if is_first_round or #handler_work == 0 then
		for handler_id = 1, #handlers do
			handler_work[handler_id] = per_handler
		end
	end
	context[CALL_NUMBER] += 1
	first_call, call_count, shared_argument, call_arguments = context[CALL_NUMBER], count, argument, arguments
	is_continuation, equal_share, work_floor, running_id = continues_list, equal, floor, nil
	buffer.writef64(work_before, OF_TICK, work_left)
	current_fields.data = nil
	local failure = run_protected(run_round)
	local done, tick_work = call_index(), buffer.readf64(work_before, OF_TICK)
	if running_id then
		handler_work[running_id] = buffer.readf64(work_before, OF_HANDLER)
	end
	if failure then
		local handler_id = buffer.readi32(calls, done * ENTRY_BYTES + 4)
		local allowance = share_of(if has_first_rules then tick_work else handler_work[handler_id], tick_work, BASE_WORK, equal, floor)
		local spent = CALL_WORK + (if failure.is_fatal then allowance else allowance - buffer.readf64(work_counter, 0) - context[STRING_WORK_LEFT])
		if failure.message == meter.OUT_OF_WORK and allowance < per_handler // 8 then
			-- An interpolated string would be charged to the handler, which has no work left.
			failure.message ..= "; the other objects with this script had left it " .. math.floor(allowance) .. " units"
		end
		tick_work -= spent
		handler_work[handler_id] -= spent
		failure.line = failure.line or debug.info(handlers[handler_id], "l")
	else
		link.flush()
	end
	return done, tick_work, link.take_unused_randoms(), failure
end

-- Writes back the changes of a handler that has failed, skipping any data that cannot be stored.
function dispatch.recover()
	repeat
		context[STRING_WORK_LEFT] = 0
		buffer.writef64(work_counter, 0, math.huge)
	until pcall(write_back)
	release_pooled()
	link.flush()
end

-- Does as much of a collection as so many KiB of allocations call for, and says whether that has ended a cycle.
function dispatch.collect_step(kib)
	local has_ended = collectgarbage("step", kib)
	collectgarbage("stop")
	return has_ended
end

return dispatch
