-- Every global that a script has. What is not listed here does not exist for it.

local engine = ...
local meter, objects, order, libm = engine.meter, engine.objects, engine.order, engine.libm
local gauge, spend, stop, describe = meter.gauge, meter.spend, meter.stop, engine.strings.tostring

local CALL_WORK = 60
local THROW_WORK = 2000

local function number(value, name)
	return tonumber(value) or error(`invalid argument to '{name}' (number expected, got {type(value)})`, 0)
end

local maths = table.clone(math)
for name, exact in libm do
	local is_binary = name == "atan2" or name == "pow"
	maths[name] = function(x, y)
		gauge[1] -= CALL_WORK
		if type(x) ~= "number" then
			x = number(x, name)
		end
		return if is_binary then exact(x, number(y, name)) else exact(x)
	end
end

local log, log2, log10, pow = maths.log, maths.log2, maths.log10, maths.pow
maths.log2 = nil

function maths.log(x, base)
	return if base == nil then log(x) elseif base == 2 then log2(x) elseif base == 10 then log10(x) else log(x) / log(base)
end

maths.random = engine.world.api.random

function maths.randomseed()
	error("random numbers come from the world's seed; set `seed` in the scene", 0)
end

-- Stands for `^`.
local function power(base, exponent)
	if type(base) == "table" or type(exponent) == "table" then
		return base ^ exponent
	end
	return if exponent == 2 then base * base else pow(base, exponent)
end

local thrown_line

local function note_line(problem)
	thrown_line = meter.line()
	return problem
end

local function caught(succeeded, ...)
	if not succeeded then
		local problem = ...
		local fatal = meter.fatal(problem)
		if fatal or meter.stopped then
			stop(fatal, thrown_line)
		end
		spend(THROW_WORK)
		meter.made(problem)
	end
	return succeeded, ...
end

local function protected(action, ...)
	spend(CALL_WORK)
	return caught(xpcall(action, note_line, ...))
end

local function handled(handler, succeeded, ...)
	if succeeded then
		return true, ...
	end
	return false, (select(2, protected(handler, (...))))
end

local globals = {
	assert = assert,
	error = error,
	ipairs = ipairs,
	rawequal = rawequal,
	rawget = rawget,
	rawlen = rawlen,
	select = select,
	tonumber = tonumber,
	type = type,
	typeof = typeof,
	bit32 = table.clone(bit32),
	math = maths,
	next = order.next,
	pairs = order.pairs,
	pcall = protected,
	string = engine.strings.string,
	table = engine.tables,
	tostring = describe,
	unpack = engine.tables.unpack,
	utf8 = engine.strings.utf8,
	world = engine.world.api,
	_VERSION = "Luau",
}

function globals.xpcall(action, handler, ...)
	return handled(handler, protected(action, ...))
end

function globals.getmetatable(subject)
	return if objects.slot_of(subject) then nil else getmetatable(subject)
end

function globals.setmetatable(subject, meta)
	engine.data.note_tampering()
	return setmetatable(subject, meta)
end

function globals.rawset(subject, key, value)
	spend(CALL_WORK)
	gauge[5] = true
	return rawset(subject, key, value)
end

function globals.print(...)
	if not gauge[2] then
		local words = table.pack(...)
		for index = 1, words.n do
			words[index] = describe(words[index])
		end
		engine.world.api.emit("print", engine.tables.concat(words, "\t"))
	end
end

return { globals = globals, power = power }
