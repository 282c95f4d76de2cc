-- The types of spritecast's scripts, for editors and checkers. See scripts.md.

export type Point = { number }
-- x, y, width and height.
export type Rect = { number }
-- A CSS colour.
export type Color = string
-- A colour, or an offset from 0 to 1 and a colour.
export type ColorStop = Color | { number | Color } | { color: Color, offset: number? }
export type Gradient = { linear: { ColorStop }?, angle: number?, radial: { ColorStop }?, center: Point?, radius: (Point | number)? }
export type Paint = Color | Gradient
export type Shadow = { color: Color?, blur: number?, offset: (Point | number)? }

export type EdgeRule = "pass" | "bounce" | "wrap" | "stop" | "terminate"
export type Edges = { left: EdgeRule?, right: EdgeRule?, top: EdgeRule?, bottom: EdgeRule? }
export type Shape = {
	rect: (Point | { number | "fit" } | "fit")?,
	radius: number?,
	ellipse: Point?,
	line: { Point }?,
	polygon: { Point }?,
	arc: { radius: number, from: number?, to: number? }?,
	path: string?,
}

-- A tile map; see tiles.md.
export type Tiles = {
	sprite: string | { string | { sprite: string, offset: Point } },
	columns: number,
	rows: number?,
	cells: { number }?,
	solid: { number }?,
	shapes: { [string]: { { Point } } }?,
	animations: { [string]: { Point } }?,
	cell_size: Point?,
	orientation: ("orthogonal" | "isometric" | "staggered" | "hexagonal")?,
	stagger_axis: ("x" | "y")?,
	stagger_index: ("odd" | "even")?,
	hex_side: number?,
	render_order: ("right_down" | "right_up" | "left_down" | "left_up")?,
}

export type Weight = number | "normal" | "bold"
export type Span = { text: (string | number)?, sprite: string?, color: Paint?, size: number?, font: string?, weight: Weight?, italic: boolean? }
-- An object's text reads back as a string or a list of spans. It is `any` there, so that `self.text .. "!"` checks.
export type Text = string | number | { string | number | Span }

export type Motion = {
	kind: "orbit" | "wave" | "path",
	center: (Point | number)?,
	radius: (Point | number)?,
	period: number?,
	phase: number?,
	ratio: Point?,
	swing: number?,
	amplitude: number?,
	wavelength: number?,
	points: { Point }?,
	speed: number?,
	["repeat"]: ("once" | "loop" | "pingpong")?,
	face: boolean?,
	notify: boolean?,
}

export type TweenStep = {
	to: {
		x: number?,
		y: number?,
		angle: number?,
		scale: (Point | number)?,
		opacity: number?,
		width: number?,
		height: number?,
		from: number?,
		to: number?,
		tint: Color?,
		fill: Paint?,
		stroke: Paint?,
		color: Paint?,
	}?,
	duration: number,
	ease: ("linear" | "in" | "out" | "in_out" | "back" | "elastic" | "bounce" | { number })?,
	["repeat"]: (number | "forever")?,
	yoyo: boolean?,
	turn: "shortest"?,
	notify: boolean?,
}

-- A TweenStep, or a list of them. It is `any`, since the checker refuses a list whose steps have different fields.
export type Tween = any

export type Layout = {
	direction: ("row" | "column")?,
	gap: number?,
	padding: (Point | number)?,
	align: ("start" | "center" | "end")?,
	justify: ("start" | "center" | "end" | "space_between")?,
}

export type State = {
	read width: number,
	read height: number,
	read rect: Rect,
	read previous: Point,
	read age: number,
	read is_new: boolean,
	read has_moved: boolean,
	-- Only with `on_collision = "slide"`.
	read on_floor: boolean?,
	read on_wall: boolean?,
	read on_ceiling: boolean?,
	read normal: Point?,
	read script_error: { read script: string, read line: number, read message: string }?,
}

-- An object of the world. A field that holds a table is written whole, except for `data`.
export type Object = {
	read id: string,
	read state: State,
	-- Puts it elsewhere, whatever is in between.
	read teleport: (self: Object, x: number, y: number) -> (),
	-- The methods of a tile map. Outside the map they give nil.
	read tile: (self: Object, column: number, row: number) -> number?,
	read set_tile: (self: Object, column: number, row: number, cell: number?) -> (),
	read cell_at: (self: Object, x: number, y: number) -> (number?, number?),
	read cell_center: (self: Object, column: number, row: number) -> (number?, number?),
	sprite: string?,
	x: number,
	y: number,
	z: number,
	anchor: Point,
	visible: boolean,
	vx: number,
	vy: number,
	ax: number,
	ay: number,
	edge: EdgeRule | Edges,
	collide: "auto" | "none" | "box" | "pixel",
	on_collision: ("report" | "terminate" | "wait" | "stop" | "bounce" | "slide")?,
	tags: { string },
	hits: { string }?,
	ttl: number?,
	terminate: boolean,
	data: any,
	angle: number,
	spin: number,
	scale: Point | number,
	pivot: Point,
	opacity: number,
	tint: Color,
	smooth: boolean,
	frame: (number | string)?,
	animation: string?,
	loop: boolean?,
	notify: boolean,
	text: any,
	font: string?,
	size: number,
	color: Paint,
	align: "left" | "center" | "right",
	wrap_width: number?,
	weight: Weight?,
	italic: boolean,
	line_height: number?,
	letter_spacing: number,
	max_width: number?,
	max_lines: number?,
	tabular_digits: boolean,
	padding: number,
	shape: Shape?,
	tiles: Tiles?,
	fill: Paint?,
	stroke: Paint?,
	stroke_width: number,
	dash: ({ number } | number)?,
	cap: ("round" | "butt")?,
	shadow: Shadow?,
	blend: "normal" | "add",
	trail: number?,
	motion: Motion?,
	tween: Tween,
	sensor: boolean,
	sweep: boolean,
	one_way: boolean,
	hitbox: Rect?,
	screen: string,
	parent: string?,
	clip: boolean,
	layout: Layout?,
	group: boolean,
	subpixel: boolean,
	min_zoom: number?,
	max_zoom: number?,
	keep_size: boolean,
	parallax: Point | number,
	parallax_origin: Point?,
	viewers: { string }?,
	dock: Point,
	draggable: boolean | "parent",
	script: string?,
}

-- What `world.spawn` and `world.draw` take.
export type Fields = {
	id: string?,
	-- Only for `world.draw`.
	erase: boolean?,
	sprite: string?,
	x: number?,
	y: number?,
	z: number?,
	anchor: Point?,
	visible: boolean?,
	vx: number?,
	vy: number?,
	ax: number?,
	ay: number?,
	edge: (EdgeRule | Edges)?,
	collide: ("auto" | "none" | "box" | "pixel")?,
	on_collision: ("report" | "terminate" | "wait" | "stop" | "bounce" | "slide")?,
	tags: { string }?,
	hits: { string }?,
	ttl: number?,
	terminate: boolean?,
	data: any,
	angle: number?,
	spin: number?,
	scale: (Point | number)?,
	pivot: Point?,
	opacity: number?,
	tint: Color?,
	smooth: boolean?,
	frame: (number | string)?,
	animation: string?,
	loop: boolean?,
	notify: boolean?,
	text: Text?,
	font: string?,
	size: number?,
	color: Paint?,
	align: ("left" | "center" | "right")?,
	wrap_width: number?,
	weight: Weight?,
	italic: boolean?,
	line_height: number?,
	letter_spacing: number?,
	max_width: number?,
	max_lines: number?,
	tabular_digits: boolean?,
	padding: number?,
	shape: Shape?,
	tiles: Tiles?,
	fill: Paint?,
	stroke: Paint?,
	stroke_width: number?,
	dash: ({ number } | number)?,
	cap: ("round" | "butt")?,
	shadow: Shadow?,
	blend: ("normal" | "add")?,
	trail: number?,
	motion: Motion?,
	tween: Tween,
	sensor: boolean?,
	sweep: boolean?,
	one_way: boolean?,
	hitbox: Rect?,
	screen: string?,
	parent: string?,
	clip: boolean?,
	layout: Layout?,
	group: boolean?,
	subpixel: boolean?,
	min_zoom: number?,
	max_zoom: number?,
	keep_size: boolean?,
	parallax: (Point | number)?,
	parallax_origin: Point?,
	viewers: { string }?,
	dock: Point?,
	draggable: (boolean | "parent")?,
	script: string?,
}

-- A point, or anything with `x` and `y`, such as an object.
export type Place = Point | { read x: number, read y: number }

export type RayHit = { object: Object, id: string, x: number, y: number, distance: number, normal: Point }

export type Screen = {
	read name: string,
	z: number,
	visible: boolean,
	paused: boolean,
	fixed: boolean,
	modal: boolean,
	viewers: { string }?,
}

export type Role = "view" | "play" | "control"
export type Modifier = "shift" | "ctrl" | "alt" | "meta"

-- Somebody who is in the world. A field of the camera that is `nil` is left to the viewer.
export type Viewer = {
	read id: string,
	read name: string?,
	read role: Role?,
	read bot: boolean,
	follow: string?,
	view: Rect?,
	zoom: number?,
	clamp: boolean,
	keyboard: boolean,
}

export type ViewerEvent = { read type: "joined" | "left", read viewer: string, read name: string?, read role: Role? }

export type TextEvent = { read type: "text", read viewer: string, read name: string?, read role: Role?, read text: string }

export type KeyEvent = {
	read type: "key",
	read viewer: string,
	read name: string?,
	read role: Role?,
	read action: "down" | "up",
	read code: string,
	read modifiers: { Modifier },
}

export type PointerEvent = {
	read type: "pointer",
	read viewer: string,
	read name: string?,
	read role: Role?,
	read action: "down" | "up" | "move" | "wheel" | "leave",
	read button: number,
	read buttons: number,
	read x: number,
	read y: number,
	["local"]: Point,
	read delta: Point,
	-- `nil` in `on_any_pointer`, if no object is under the pointer.
	read id: string,
	read pointer_id: number,
	read modifiers: { Modifier },
	read cancelled: boolean?,
}

export type Reason = "request" | "edge" | "ttl" | "collision" | "parent" | "screen" | "script"

-- What a script returns.
export type Handlers = {
	on_spawn: ((self: Object) -> ())?,
	on_key: ((self: Object, event: KeyEvent) -> ())?,
	on_text: ((self: Object, event: TextEvent) -> ())?,
	on_viewer: ((self: Object, event: ViewerEvent) -> ())?,
	on_pointer: ((self: Object, event: PointerEvent) -> ())?,
	on_any_pointer: ((self: Object, event: PointerEvent) -> ())?,
	update: ((self: Object, dt: number) -> ())?,
	on_collision: ((self: Object, other: Object) -> ())?,
	on_separation: ((self: Object, other: Object) -> ())?,
	on_arrived: ((self: Object) -> ())?,
	on_terminate: ((self: Object, reason: Reason) -> ())?,
}

-- The table that another script of the world returns.
declare function require(name: string): any

declare world: {
	read tick: number,
	read time: number,
	read width: number,
	read height: number,
	read get: (id: (string | number)?) -> Object?,
	read find: (query: { tag: string?, rect: Rect?, screen: string? }?) -> { Object },
	read near: (x: number, y: number, radius: number, tag: string?) -> { Object },
	read raycast: (ray: { from: Place, to: Place, tags: { string }? }) -> RayHit?,
	read path: (query: { from: Place, to: Place, map: Object | string, diagonal: boolean? }) -> { Point }?,
	read spawn: (fields: Fields) -> Object,
	read draw: (sprite: string, looks: Fields | { Fields }) -> (),
	read screen: (name: string) -> Screen?,
	read key_down: (code: string, viewer: string?) -> boolean,
	read viewers: () -> { Viewer },
	read viewer: (id: string?) -> Viewer?,
	read random: (low: number?, high: number?) -> number,
	read play: (sound: string, options: { volume: number?, viewers: { string }? }?) -> (),
	read emit: (name: string, data: any) -> (),
}
