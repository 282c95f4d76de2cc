-- The global `world`, through which scripts find, spawn and draw objects, read input and emit events.

local engine = ...
local objects = engine.objects
local call_host = engine.link.call_host
local call_host_without_flush = engine.link.call_host_without_flush
local next_random = engine.link.next_random

local properties = setmetatable({ width = engine.width, height = engine.height }, {
	__index = function(_, name)
		return call_host("other_member", name)
	end,
})
local api = setmetatable({}, { __index = properties, __metatable = false })

api.get = objects.from_id

function api.find(query)
	return objects.list_handles(call_host("find", query))
end

-- What a rewritten `for` calls in the place of `world.find`. Returns a buffer of entries, and their number.
local function call_find(query)
	return call_host("find", query)
end

function api.spawn(fields)
	return objects.from_pending_spawn(call_host("spawn", fields, engine.dispatch.call_index(), engine.meter.script_line() or 1))
end

function api.draw(sprite, looks)
	call_host("draw", sprite, looks)
end

function api.screen(name)
	if not call_host("has_screen", name) then
		return nil
	end
	return table.freeze(setmetatable({}, {
		__index = function(_, field)
			return call_host("read_screen", name, field)
		end,
		__newindex = function(_, field, value)
			call_host("write_screen", name, field, value)
		end,
		is_handle = true,
	}))
end

function api.key_down(code, viewer)
	return call_host_without_flush("key_down", code, viewer)
end

-- Returns a number from 0 up to 1, or with bounds a whole number, as `math.random` does.
function api.random(low, high)
	if low == nil then
		return next_random()
	elseif high == nil then
		low, high = 1, low
	end
	low, high = math.modf(low), (math.modf(high))
	if not (low <= high) then
		error("invalid argument to 'random' (interval is empty)", 0)
	end
	return low + math.floor(next_random() * (high - low + 1))
end

function api.emit(name, value)
	call_host("emit", engine.dispatch.call_index(), name, value)
end

local function viewer_handle(id)
	return table.freeze(setmetatable({}, {
		__index = function(_, field)
			return call_host_without_flush("read_viewer", id, field)
		end,
		__newindex = function(_, field, value)
			call_host_without_flush("write_viewer", id, field, value)
		end,
		is_handle = true,
	}))
end

function api.viewer(id)
	return if call_host_without_flush("has_viewer", id) then viewer_handle(id) else nil
end

function api.viewers()
	local ids = call_host_without_flush("viewer_ids")
	local viewers = table.create(#ids)
	for index = 1, #ids do
		viewers[index] = viewer_handle(ids[index])
	end
	return viewers
end

function api.play(sound, options)
	call_host("play", sound, options)
end

return { api = api, properties = properties, call_find = call_find }
