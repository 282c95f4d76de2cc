-- What scripts can ask about places: `world.near`, `world.raycast` and `world.path`; and the method `teleport`.

local engine = ...
local objects, link, api, charge = engine.objects, engine.link, engine.world.api, engine.meter.charge
local context, work_counter, call_host = engine.meter.context, engine.meter.work_counter, link.call_host
local search = engine.neighbours.search
local STRING_WORK_LEFT = 3 -- an index of `context`

local POINT_BYTES = 16
local RAY_KEYS = { from = true, to = true, tags = true }
local PATH_KEYS = { from = true, to = true, map = true, diagonal = true }

local function work_left()
	return buffer.readf64(work_counter, 0) + context[STRING_WORK_LEFT]
end

-- Fails unless `query` is a table with only these keys. The error does not depend on the order in which Luau holds them.
local function check_keys(query, keys, usage)
	if type(query) ~= "table" or objects.slot_of(query) then
		error("this call takes one table; write " .. usage, 0)
	end
	local unknown = nil
	for key in next, query do
		if not keys[key] then
			charge(20)
			local name = if type(key) == "string" then string.sub(key, 1, 64) else "[a " .. type(key) .. "]"
			unknown = if unknown and unknown < name then unknown else name
		end
	end
	if unknown then
		error(unknown .. ": unknown field; write " .. usage, 0)
	end
end

-- The two numbers of a list, or of anything with `x` and `y`.
local function coordinates(point, name)
	if type(point) ~= "table" then
		error(name .. ": this is no point; give one such as { 10, 20 }, or an object", 0)
	elseif point.x ~= nil then
		return point.x, point.y
	end
	return point[1], point[2]
end

function api.near(x, y, radius, tag)
	return objects.list_handles(search(false, false, x, y, radius, tag))
end

function api.raycast(query)
	check_keys(query, RAY_KEYS, 'world.raycast{ from = { x, y }, to = { x, y }, tags = { "wall" } }')
	local from_x, from_y = coordinates(query.from, "from")
	local to_x, to_y = coordinates(query.to, "to")
	local slot, x, y, distance, normal_x, normal_y = call_host("raycast", link.current.slot, from_x, from_y, to_x, to_y, query.tags, work_left())
	if not slot then
		return nil
	end
	local object = objects.from_slot(slot)
	return { object = object, id = object.id, x = x, y = y, distance = distance, normal = { normal_x, normal_y } }
end

function api.path(query)
	check_keys(query, PATH_KEYS, 'world.path{ from = { x, y }, to = { x, y }, map = "level" }')
	local from_x, from_y = coordinates(query.from, "from")
	local to_x, to_y = coordinates(query.to, "to")
	local map, diagonal = query.map, query.diagonal
	map = if objects.slot_of(map) then map else objects.from_id(map)
	if not map then
		error("map: there is no such object; give a tile map, or its id", 0)
	elseif diagonal ~= nil and type(diagonal) ~= "boolean" then
		error("diagonal: give true or false", 0)
	end
	local points = call_host("path", getmetatable(map).slot, from_x, from_y, to_x, to_y, diagonal ~= false, work_left())
	if not points then
		return nil
	end
	local path = table.create(buffer.len(points) // POINT_BYTES)
	for offset = 0, buffer.len(points) - POINT_BYTES, POINT_BYTES do
		path[offset // POINT_BYTES + 1] = { buffer.readf64(points, offset), buffer.readf64(points, offset + 8) }
	end
	return path
end

function objects.methods.teleport(handle, x, y)
	if not objects.slot_of(handle) then
		error("teleport needs its object; call it with a colon, as in self:teleport(x, y)", 0)
	end
	local state = getmetatable(handle)
	local fields = state.__index
	state.is_pooled = false
	fields.x, fields.y, fields.vx, fields.vy = call_host("teleport", state.slot, x, y)
end

return {}
