--!strict
-- One fish of the flock.

local SIGHT = 36
local ELBOW_ROOM = 17
local FEAR = 120
local SLOWEST, FASTEST = 80, 170
-- A fish looks around in one tick of so many, and holds its acceleration in between.
local GLANCE_TICKS = 3
-- Few distinct angles make few distinct pictures, which the server turns once and viewers keep.
local ANGLE_STEP = 6

local boid = {}

local function glance(self: Object)
	local x, y, vx, vy = self.x, self.y, self.vx, self.vy
	local ax, ay = 0, 0
	local near = world.find({ tag = "boid", rect = { x - SIGHT, y - SIGHT, 2 * SIGHT, 2 * SIGHT } })
	for _, other in ipairs(near) do
		local dx, dy = other.x - x, other.y - y
		ax += (1.6 * dx + 3 * (other.vx - vx)) / #near
		ay += (1.6 * dy + 3 * (other.vy - vy)) / #near
		local distance = math.sqrt(dx * dx + dy * dy)
		if distance > 0 and distance < ELBOW_ROOM then
			local push = 26 * (ELBOW_ROOM - distance) / distance
			ax, ay = ax - dx * push, ay - dy * push
		end
	end

	local shark = world.get("shark")
	if shark then
		local dx, dy = x - shark.x, y - shark.y
		local distance = math.max(math.sqrt(dx * dx + dy * dy), 1)
		local push = 14 * math.max(FEAR - distance, 0) / distance
		ax, ay = ax + dx * push, ay + dy * push
	end

	local speed = math.max(math.sqrt(vx * vx + vy * vy), 1)
	local thrust = (0.8 * ((SLOWEST + FASTEST) / 2 - speed) + 6 * (math.clamp(speed, SLOWEST, FASTEST) - speed)) / speed
	self.ax = ax + vx * thrust + world.random(-60, 60)
	self.ay = ay + vy * thrust + world.random(-60, 60)
	self.angle = ANGLE_STEP * math.round(math.deg(math.atan2(vy, vx)) / ANGLE_STEP)
end

function boid.on_spawn(self: Object)
	self.data.turn = world.random(GLANCE_TICKS) - 1
end

function boid.update(self: Object)
	if world.tick % GLANCE_TICKS == self.data.turn then
		glance(self)
	end
end

-- A pointer that goes down on a fish leads the shark too.
function boid.on_pointer(_self: Object, event: PointerEvent)
	local shark = world.get("shark")
	if shark then
		shark.data.goal = if event.buttons ~= 0 then { x = event.x, y = event.y } else nil
	end
end

return boid
