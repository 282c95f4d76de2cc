-- `string` and `utf8`, with each call paid for by the length of what it reads and makes.

local engine = ...
local meter, watch, unwatch = engine.meter, engine.watch, engine.unwatch
local gauge, spend, reserve, made = meter.gauge, meter.spend, meter.reserve, meter.made

local MOST_RESULTS = 8000
local NAN = tonumber("nan")
local strings, codes = { len = string.len }, { charpattern = utf8.charpattern }

local function size(text)
	return if type(text) == "string" then #text else 24
end

-- `tostring` without addresses.
local function describe(value)
	local kind = type(value)
	if kind == "table" then
		local meta = getmetatable(value)
		if type(meta) == "table" and rawget(meta, "__tostring") ~= nil then
			return made(tostring(value))
		end
	elseif kind == "number" then
		spend(60)
		return tostring(value)
	elseif kind == "string" or kind == "boolean" or kind == "nil" then
		return tostring(value)
	end
	return kind
end

local function pay_results(...)
	local results = { ... }
	spend(32 + 8 * select("#", ...))
	for _, result in results do
		made(result)
	end
	return ...
end

for _, name in { "lower", "upper", "reverse" } do
	local original = string[name]
	strings[name] = function(text)
		reserve(size(text))
		return original(text)
	end
end

local function of_range(original)
	return function(text, first, last)
		if last ~= nil and math.min(size(text), math.abs(last - (first or 1))) > MOST_RESULTS then
			error(`that is past the limit of {MOST_RESULTS} results; take a shorter range`, 0)
		end
		return pay_results(original(text, first, last))
	end
end
strings.byte, codes.codepoint = of_range(string.byte), of_range(utf8.codepoint)

function strings.sub(...)
	return made(string.sub(...))
end

function strings.char(...)
	return made(string.char(...))
end

function strings.rep(text, count)
	local times = tonumber(count) or 0
	spend(times // 16)
	reserve(size(text) * math.max(times, 0))
	return string.rep(text, count)
end

function strings.split(text, separator)
	spend(32 + size(text) * (16 + size(separator) // 64))
	return string.split(text, separator)
end

function strings.format(template, ...)
	local values, bytes = table.pack(...), size(template)
	for index = 1, values.n do
		local value = values[index]
		if type(value) == "table" or type(value) == "function" then
			value = describe(value)
		end
		-- The sign of a NaN differs between processors.
		values[index] = if value ~= value then NAN else value
		bytes += 100 + size(value)
	end
	spend(bytes)
	return made(string.format(template, table.unpack(values, 1, values.n)))
end

-- What one step of matching can cost: a set is searched for each character, and `%b` or `%1` reads the text again.
local function step_work(text, pattern)
	spend(200 + size(text) * (1 + size(pattern) // 16) + size(pattern))
	local rereads = type(pattern) == "string" and string.find(pattern, "%%[b1-9]")
	return 24 + size(pattern) + (if rereads then size(text) // 4 else 0)
end

local function settle(work, succeeded, ...)
	spend(work * unwatch())
	if not succeeded then
		error((...), 0)
	end
	return ...
end

-- Runs one of Luau's pattern functions, which count their steps only while they are watched.
local function matching(work, original, ...)
	watch(gauge[1] // work + gauge[3] // work + 1)
	return settle(work, pcall(original, ...))
end

function strings.find(text, pattern, start, plain)
	if plain then
		spend(20 + size(text) * (1 + size(pattern) // 64))
		return string.find(text, pattern, start, true)
	end
	return pay_results(matching(step_work(text, pattern), string.find, text, pattern, start))
end

function strings.match(text, pattern, start)
	return pay_results(matching(step_work(text, pattern), string.match, text, pattern, start))
end

function strings.gmatch(text, pattern)
	local work, iterator, was_loading = step_work(text, pattern), string.gmatch(text, pattern), gauge[2]
	return function()
		meter.check_fresh(was_loading)
		spend(200)
		return pay_results(matching(work, iterator))
	end
end

function strings.gsub(text, pattern, replacement, most)
	local work, kind = step_work(text, pattern), type(replacement)
	local replace = replacement
	if kind == "function" or kind == "table" then
		replace = function(...)
			spend(200 + work * unwatch())
			pay_results(...)
			local result = if kind == "table" then replacement[(...)] else replacement(...)
			spend(size(result))
			watch(gauge[1] // work + gauge[3] // work + 1)
			return result
		end
	elseif kind == "string" then
		local _, matches = matching(work, string.gsub, text, pattern, "", most)
		spend(#replacement)
		local _, captures = string.gsub(replacement, "%%", "")
		spend(matches * #replacement + captures * size(text))
	end
	return pay_results(matching(work, string.gsub, text, pattern, replace, most))
end

function codes.char(...)
	return made(utf8.char(...))
end

for _, name in { "len", "offset", "codes" } do
	local original = utf8[name]
	codes[name] = function(text, ...)
		spend(8 + size(text))
		return original(text, ...)
	end
end

return { string = strings, utf8 = codes, tostring = describe }
