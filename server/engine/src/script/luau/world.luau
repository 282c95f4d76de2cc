-- The global `world`.

local engine = ...
local objects, ask, ask_at_once = engine.objects, engine.link.ask, engine.link.ask_at_once
local from_entry = objects.from_entry

local ENTRY_BYTES = 40

local facts = setmetatable({ width = engine.width, height = engine.height }, {
	__index = function(_, name)
		return ask("unknown", name)
	end,
})
local api = setmetatable({}, { __index = facts, __metatable = false })

api.get = objects.from_id

function api.find(query)
	local entries = ask("find", query)
	local found = table.create(buffer.len(entries) // ENTRY_BYTES)
	for index = 1, buffer.len(entries) // ENTRY_BYTES do
		found[index] = from_entry(entries, (index - 1) * ENTRY_BYTES)
	end
	return found
end

function api.spawn(fields)
	return objects.unborn(ask("spawn", fields, engine.dispatch.job(), engine.meter.line() or 1))
end

function api.draw(sprite, looks)
	ask("draw", sprite, looks)
end

function api.screen(name)
	if not ask("has_screen", name) then
		return nil
	end
	return table.freeze(setmetatable({}, {
		__index = function(_, field)
			return ask("read_screen", name, field)
		end,
		__newindex = function(_, field, value)
			ask("write_screen", name, field, value)
		end,
		is_handle = true,
	}))
end

function api.key_down(code, viewer)
	return ask_at_once("key_down", code, viewer)
end

-- With bounds it gives a whole number, as `math.random` does.
function api.random(low, high)
	if low == nil then
		return ask_at_once("random")
	elseif high == nil then
		low, high = 1, low
	end
	low, high = math.modf(low), (math.modf(high))
	if not (low <= high) then
		error("invalid argument to 'random' (interval is empty)", 0)
	end
	return low + math.floor(ask_at_once("random") * (high - low + 1))
end

function api.emit(name, value)
	ask("emit", name, value)
end

return { api = api, facts = facts }
