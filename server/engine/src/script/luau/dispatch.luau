-- Loads scripts, and calls their handlers.

local engine = ...
local meter, link, objects, limits = engine.meter, engine.link, engine.objects, engine.limits
local gauge, data, states = meter.gauge, engine.data, objects.states
local me, own, settle = link.me, link.own, data.settle

local ENTRY_BYTES = 40
local LOG_ENTRY_BYTES = 24
local OWN_WORK = limits.own_work
local CALL_WORK = 100
-- After this much work the engine gets a turn, to collect garbage.
local ROUND_WORK = 400_000
local STATE_CURE = "a script keeps no state of its own, so keep what changes in self.data"

local dispatch = { forget = objects.forget, forget_data = data.drop }
local handlers, jobs = {}, engine.jobs

local function explain(problem)
	if meter.stopped then
		return meter.stopped
	end
	local fatal, kind = meter.fatal(problem), type(problem)
	local message = fatal or (if kind == "string" or kind == "number" then tostring(problem) else `the error is a {kind}`)
	message = string.gsub(string.sub(message, 1, 4096), "^%a+:%d+: ", "")
	if message == "attempt to modify a readonly table" then
		message ..= `: globals and a script's own tables are read-only (table.clone copies one), and a field such as tags is written whole; {STATE_CURE}`
	end
	return { message = message, line = meter.line(), is_fatal = fatal ~= nil }
end

-- Gives nothing, or the failure: its message, its line, and whether it was a limit.
local function attempt(action)
	local succeeded, failure = xpcall(action, explain)
	if succeeded then
		return nil
	end
	local stopped = meter.stopped
	meter.stopped = nil
	if type(failure) ~= "table" then
		failure = stopped or { message = meter.fatal(failure) or "stack overflow", is_fatal = true }
	end
	failure.is_fatal = failure.is_fatal or stopped ~= nil
	return failure
end

local function refuse(name, is_global)
	if is_global then
		error(`globals are read-only, so "{name}" cannot be set; write "local" before it, and keep what changes in self.data`, 0)
	end
	error(`the local "{name}" outlives this handler and would be lost in a restart; {STATE_CURE}`, 0)
end

-- Runs a script's top level, and numbers its handlers from `first`. Gives a failure, or nil, the work that is left, the
-- script's table, which handlers it has, and all values that outlive the loading.
function dispatch.load(chunk, work, first)
	local getters, lasting, present, module = {}, {}, {}, nil
	local function keep(getter)
		meter.spend(100)
		table.insert(getters, getter)
	end
	gauge[1], gauge[2], gauge[3] = work, true, 0
	local failure = attempt(function()
		module = chunk(gauge, meter.over, meter.made, engine.globals.power, engine.order.each, keep, refuse, me.handle, own)()
		if type(module) ~= "table" then
			error(`a script must return a table of handlers, not {type(module)}; end it with "return" and that table, and send it with curl --data-binary, since -d drops line breaks`, 0)
		end
		for index, name in engine.handler_names do
			local handler = module[name]
			if handler ~= nil and type(handler) ~= "function" then
				error(`the handler "{name}" is a {type(handler)}; make it a function`, 0)
			end
			handlers[first + index - 1], present[index] = handler or false, handler ~= nil
		end
	end)
	gauge[2] = false
	settle()
	for _, getter in getters do
		table.insert(lasting, getter() or false)
	end
	return failure, gauge[1] + gauge[3], module, present, lasting
end

local first_call, total, pool, floor, allowed, common, each

-- The index of the job that is running.
local function job()
	return gauge[6] - first_call
end
dispatch.job = job

-- This loop runs for every object in every tick, so it keeps what it needs in locals and calls little.
local function work()
	local round, round_end, left = objects.begin_round(), pool - ROUND_WORK, pool
	local gauge, jobs, states, small, me, own, handle = gauge, jobs, states, data.small, me, own, me.handle
	local log, log_bytes, velocity_code = engine.log, buffer.len(engine.log), engine.velocity_code
	local handlers, common, each, floor = handlers, common, each, floor
	-- A look at each object's data in a tight loop lets the processor fetch many of them from memory at once.
	for at = 0, (total - 1) * ENTRY_BYTES, ENTRY_BYTES do
		local value = small[buffer.readi32(jobs, at)]
		if value then
			rawget(value, "")
		end
	end
	for at = 0, (total - 1) * ENTRY_BYTES, ENTRY_BYTES do
		local slot, argument = buffer.readi32(jobs, at), common
		local share = if left > 0 then OWN_WORK + left // 4 elseif left > floor then OWN_WORK else 0
		allowed, me.slot, gauge[1], gauge[3] = share, slot, share, 0
		local state = states[slot]
		if each then
			own.data = nil
			-- An object can have several of these jobs, so its entry may be out of date.
			own.x, own.y, own.vx, own.vy = link.ask("place", slot)
			argument = each[at // ENTRY_BYTES + 1]
			argument = if type(argument) == "number" then objects.from_slot(argument) else argument
		elseif state and state.round == round then
			local fields = state.__index
			own.x, own.y, own.vx, own.vy = fields.x, fields.y, fields.vx, fields.vy
		else
			own.x = buffer.readf64(jobs, at + 8)
			own.y = buffer.readf64(jobs, at + 16)
			own.vx = buffer.readf64(jobs, at + 24)
			own.vy = buffer.readf64(jobs, at + 32)
		end
		if state then
			state.round = 0
		elseif state == nil then
			-- A list without holes is quicker to look in.
			states[slot] = false
		end
		local value = small[slot]
		if not value then
			own.data = nil
			value = value == nil and data.prepare(slot) or nil
		end
		own.data = value

		handlers[buffer.readi32(jobs, at + 4)](handle, argument)

		if gauge[4] then
			-- As `link.flush` would log it.
			local logged = gauge[7]
			if logged < log_bytes then
				buffer.writei32(log, logged, slot)
				buffer.writei32(log, logged + 4, velocity_code)
				buffer.writef64(log, logged + 8, own.vx)
				buffer.writef64(log, logged + 16, own.vy)
				gauge[4], gauge[7] = false, logged + LOG_ENTRY_BYTES
			else
				link.flush()
			end
		end
		if gauge[5] then
			settle()
		end
		left += gauge[1] + gauge[3] - share - CALL_WORK
		pool = left
		gauge[6] += 1
		if left <= round_end then
			return
		end
	end
end

-- Calls the handlers of the first `count` jobs, each with `argument` or with its own of `arguments`, and stops at a
-- failure. Gives how many succeeded, the work that is left, and the failure.
function dispatch.run(host, tick, count, work_left, least_work, argument, arguments)
	link.host, engine.world.facts.tick = host, tick
	gauge[6] += 1
	first_call, total, pool, floor, common, each = gauge[6], count, work_left, least_work, argument, arguments
	own.data = nil
	local failure = attempt(work)
	local done = job()
	if failure then
		pool -= CALL_WORK + (if failure.is_fatal then allowed else allowed - gauge[1] - gauge[3])
		failure.line = failure.line or debug.info(handlers[buffer.readi32(jobs, done * ENTRY_BYTES + 4)], "l")
	else
		link.flush()
	end
	return done, pool, failure
end

-- Keeps what a failed handler had changed, as far as that can be kept.
function dispatch.recover()
	repeat
		gauge[1], gauge[3] = math.huge, 0
	until pcall(settle)
	link.flush()
end

-- Garbage is collected only here, between handlers, so that no script can see when.
local swept = 0

function dispatch.sweep()
	local grown = gcinfo() - swept
	if grown > 64 then
		collectgarbage("step", 2 * grown)
		collectgarbage("stop")
	end
	if grown > 64 or grown < 0 then
		swept = gcinfo()
	end
end

return dispatch
