-- `require`, which gives a script the table that another script of the world has returned.

local engine = ...
local meter = engine.meter
local STRING_WORK_LEFT = 3 -- an index of `context`

local REQUIRE_WORK = 100

-- By name, each script's frozen table, or false until it has loaded. The host fills it.
local tables = {}

local function require(name)
	meter.charge(REQUIRE_WORK)
	if type(name) ~= "string" then
		error('require takes the name of a script, as in require("tools")', 0)
	end
	-- Editors resolve a name only if it is written as a path.
	name = string.gsub(string.sub(name, 1, 1024), "^%./", "")
	if tables[name] == nil then
		error('the world has no script "' .. name .. '"; add it before the scripts that require it, and give its name without .luau', 0)
	elseif not tables[name] then
		-- A top level has no effects, so the host can load the other script and then run this one again.
		local work_left = buffer.readf64(meter.work_counter, 0) + meter.context[STRING_WORK_LEFT]
		meter.fatal_failure = meter.fatal_failure or { message = "", line = meter.script_line(), needs = name, work_left = work_left }
		meter.stop()
	end
	return tables[name]
end

return { require = require, tables = tables }
