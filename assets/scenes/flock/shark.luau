--!strict
-- Cruises in wide loops, or goes where it is led.

local TURN_RATE = 2.2

local shark = {}

function shark.update(self: Object, dt: number)
	local seconds = world.tick * dt
	local goal = self.data.goal
		or {
			x = world.width * (0.5 + 0.42 * math.sin(seconds * 0.23)),
			y = world.height * (0.5 + 0.38 * math.sin(seconds * 0.37)),
		}
	local heading = math.atan2(self.vy, self.vx)
	local off = (math.atan2(goal.y - self.y, goal.x - self.x) - heading + math.pi) % (2 * math.pi) - math.pi
	local haste = if self.data.goal then 2.2 else 1
	heading += math.clamp(2 * off, -TURN_RATE, TURN_RATE) * haste * dt
	self.vx, self.vy = 100 * haste * math.cos(heading), 100 * haste * math.sin(heading)
	self.angle = math.round(math.deg(heading))
end

return shark
