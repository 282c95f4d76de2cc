--!strict
-- Decides what a tank does in this tick: from its player's keys and fingers, or as a bot.

local players = require("players")

-- The frames of the map from this one on are solid.
local WALL = 2
local SIGHT = 380
-- How far a line of fire has to stay from walls, for a shell to pass.
local CLEARANCE = 7
local TICKS_BETWEEN_PLANS = 45

-- `throttle` and `steer` run from -1 to 1. `aim` is an angle in the world, or `nil` for straight ahead.
export type Orders = { throttle: number, steer: number, aim: number?, fire: boolean }

local driver = {}

-- The turn from one angle to another, from -180 to 180 degrees.
function driver.turn(from: number, to: number): number
	return (to - from + 180) % 360 - 180
end

-- The middle of an open cell, with no tank close by if such a one turns up.
function driver.free_place(): (number, number)
	local map = assert(world.get("map"))
	local tries = 0
	while true do
		local column, row = map:cell_at(world.random() * world.width, world.random() * world.height)
		if column and row and (map:tile(column, row) or WALL) < WALL then
			local x, y = map:cell_center(column, row)
			tries += 1
			if x and y and (tries > 20 or #world.near(x, y, 200, "tank") == 0) then
				return x, y
			end
		end
	end
end

local function toward(heading: number, x: number, y: number): (number, number)
	local turn = driver.turn(heading, math.deg(math.atan2(y, x)))
	return if math.abs(turn) < 40 then 1 else 0, math.clamp(turn / 10, -1, 1)
end

function driver.player(tank: Object, heading: number): Orders
	local data = tank.data
	local orders: Orders = { throttle = 0, steer = 0, aim = data.aim, fire = data.button or data.pressed == world.tick }
	if data.stick then
		orders.throttle, orders.steer = toward(heading, data.stick[1], data.stick[2])
	elseif not data.typing then
		orders.throttle = players.axis(data.viewer, { "ArrowDown", "KeyS" }, { "ArrowUp", "KeyW" })
		orders.steer = players.axis(data.viewer, { "ArrowLeft", "KeyA" }, { "ArrowRight", "KeyD" })
	end
	return orders
end

local function has_clear_shot(tank: Object, enemy: Object): boolean
	local hit = world.raycast({ from = tank, to = enemy, tags = { "wall", "tank" } })
	if not hit or hit.id ~= enemy.id or hit.distance >= SIGHT then
		return false
	end
	local angle = math.atan2(enemy.y - tank.y, enemy.x - tank.x)
	for _, side in { -CLEARANCE, CLEARANCE } do
		local x, y = -side * math.sin(angle), side * math.cos(angle)
		if world.raycast({ from = { tank.x + x, tank.y + y }, to = { enemy.x + x, enemy.y + y }, tags = { "wall" } }) then
			return false
		end
	end
	return true
end

-- Shoots at the nearest tank if that is in sight, and otherwise drives to it round the walls.
function driver.bot(tank: Object, heading: number): Orders
	local data, enemy = tank.data, world.near(tank.x, tank.y, world.width + world.height, "tank")[2]
	local orders: Orders = { throttle = 0, steer = 0, fire = false }
	if not enemy then
		return orders
	end
	if has_clear_shot(tank, enemy) then
		orders.aim = math.deg(math.atan2(enemy.y - tank.y, enemy.x - tank.x)) + 12 * math.sin(world.tick / 20)
		orders.fire = world.tick % 50 == 0
		return orders
	end
	if not data.route or world.tick % TICKS_BETWEEN_PLANS == 0 then
		local route = world.path({ from = tank, to = enemy, map = "map" }) or {}
		data.route = table.move(route, 2, 5, 1, {})
	end
	local next_point = data.route[1]
	if next_point then
		local x, y = next_point[1] - tank.x, next_point[2] - tank.y
		orders.throttle, orders.steer = toward(heading, x, y)
		orders.throttle *= 0.7
		if x * x + y * y < 64 then
			table.remove(data.route, 1)
		end
	end
	return orders
end

return driver
