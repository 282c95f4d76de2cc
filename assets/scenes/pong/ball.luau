--!strict
-- Serves, rebounds and keeps the score. Where it meets a paddle decides where it goes.

local SERVE_SPEED = 340
local TOP_SPEED = 900
local STEEPEST = math.rad(55)
local WINNING_SCORE = 7

local ball = {}

local function get(id: string): Object
	return assert(world.get(id), `the scene has no object "{id}"`)
end

local function send(self: Object, toward: number, speed: number, slope: number)
	self.vx, self.vy = toward * speed * math.cos(slope), speed * math.sin(slope)
end

local function serve(self: Object)
	if self.data.rematch then
		get("left").data.score, get("right").data.score, get("banner").text = 0, 0, ""
	end
	self.data.rematch, self.data.color = nil, "white"
	send(self, self.data.toward, SERVE_SPEED, world.random() - 0.5)
end

local function score(self: Object, side: string)
	local winner, data = get(side).data, self.data
	winner.score += 1
	data.wait, data.toward = 0.8, if side == "left" then 1 else -1
	world.emit("point", { side = side, score = winner.score })
	if winner.score == WINNING_SCORE then
		data.wait, data.rematch = 3, true
		get("banner").text = `{if winner.viewer then winner.name else "The bot"} wins`
		world.emit("match", { side = side })
	end
end

function ball.update(self: Object, dt: number)
	local data = self.data
	if data.wait > 0 then
		self.x, self.y, self.vx, self.vy = world.width / 2, world.height / 2, 0, 0
		data.wait -= dt
		if data.wait <= 0 then
			serve(self)
		end
	elseif self.x < -20 or self.x > world.width + 20 then
		score(self, if self.x < 0 then "right" else "left")
	else
		world.spawn({
			shape = { ellipse = { 12, 12 } },
			fill = data.color,
			anchor = { 0.5, 0.5 },
			x = self.x,
			y = self.y,
			opacity = 0.5,
			tween = { to = { opacity = 0 }, duration = 0.2 },
			ttl = 0.2,
		})
	end
end

function ball.on_collision(self: Object, paddle: Object)
	local toward = if paddle.x < world.width / 2 then 1 else -1
	if self.vx * toward < 0 then
		local speed = math.min(1.06 * math.sqrt(self.vx * self.vx + self.vy * self.vy), TOP_SPEED)
		send(self, toward, speed, STEEPEST * math.clamp((self.y - paddle.y) / (paddle.state.height / 2), -1, 1))
		self.data.color = paddle.fill
	end
end

return ball
