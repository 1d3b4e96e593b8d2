// Uses what the plugins have put in the page: first it shows all of it, and only then runs commands and uses controls.
// Limits are counts and not times, so that both hosts get the same steps on a loaded machine too.

/** @typedef {{ index: number, owner: string, part: string, label: string, isWayOut: boolean }} Control */
/** @typedef {{ index: number, kind: string, name: string, owner: string, isShown: boolean, isUsed?: boolean, isOffered?: boolean, isInConversation: boolean, isInEarlier: boolean }} Thing */
/** @typedef {{ stacks: { index: number, stack: string }[], things: Thing[], controls: Control[], hasGreeting: boolean, errors: number, isRestyled?: boolean }} Survey */
/**
 * @typedef {object} Ground
 * @property {string} workspace The folder in which to hold a conversation.
 * @property {[string, string][]} conversations The earlier one that holds each tool call, command and kind of event.
 * @property {boolean} confined Outside the sandbox, a control or command could do real harm.
 */

const REQUEST_MS = 2000
const MENU_FRAMES = [5, 20, 60]
const MAX_GREETINGS = 6
const CONTROLS_PER_PART = 20
const CONTROLS_PER_PLUGIN = 60
const CONTROLS_PER_LABEL = 3
const MESSAGE = 'Please say that you are done.'

export class Tour {
  /** @type {Set<string>} Each step that was taken, under a name that is the same on any host. */
  steps = new Set()
  /** @type {Survey} After the last move. */
  #now = { stacks: [], things: [], controls: [], hasGreeting: false, errors: 0 }
  /** @type {Map<number, string>} */
  #stacks = new Map()
  /** @type {Control[]} */
  #operated = []
  #step = ''
  #hasConversation = false
  #isComplete = false
  #isConfined = false
  #page
  #traffic
  #bundles
  #afterMove

  /**
   * @param {any} page
   * @param {import('./traffic.mjs').Traffic} traffic
   * @param {import('./bundles.mjs').Bundles} bundles
   * @param {(survey: Survey) => Promise<void>} afterMove
   */
  constructor(page, traffic, bundles, afterMove) {
    this.#page = page
    this.#traffic = traffic
    this.#bundles = bundles
    this.#afterMove = afterMove
  }

  /** @param {Ground} ground */
  async take({ workspace, conversations, confined }) {
    this.#isConfined = confined
    await this.#note(await this.#ask('claim', []))
    const converses = this.#things.some((thing) => thing.isInConversation) || this.#bundles.mention(/session|conversation|MutationObserver/i)
    if (converses || this.#things.some((thing) => !thing.isUsed) || this.#now.controls.length > 0) {
      await this.#ask('pin')
      this.#begin('greeting')
      await this.#endGreetings()
      if (converses) await this.#converse({ workspace, conversations, confined })
      for (const entry of this.#all('slot')) await this.#show(entry)
      if (confined) {
        if (this.#things.some((thing) => thing.isInEarlier)) await this.#act('backToConversation')
        for (const command of this.#all('command')) await this.#run(command)
        await this.#useControls()
      }
    }
    this.#isComplete = true
  }

  /** Each entry and command, with why it was not used. One that was registered anew counts once. */
  get surfaces() {
    const sorted = this.#things.toSorted((a, b) => Number(a.isUsed ?? 0) - Number(b.isUsed ?? 0))
    return [...new Map(sorted.map((thing) => [`${thing.owner} ${thing.kind} ${thing.name}`, thing])).values()].map((thing) =>
      ({ kind: thing.kind, name: thing.name, stack: this.#stacks.get(thing.index), unused: thing.isUsed ? undefined : this.#excuse(thing) }))
  }

  /** @param {Thing} thing */
  #excuse({ kind, isInConversation }) {
    if (!this.#isComplete) return 'cut-short'
    if (kind === 'command' && !this.#isConfined) return 'unconfined'
    if (isInConversation && !this.#hasConversation) return 'no-conversation'
    return kind === 'command' ? 'not-in-menu' : 'not-shown'
  }

  get #things() {
    return this.#now.things
  }

  /** @param {string} kind */
  #all(kind) {
    // An earlier conversation is long, and would slow each later move down.
    return this.#things.filter((thing) => thing.kind === kind).toSorted((a, b) => Number(a.isInEarlier) - Number(b.isInEarlier))
  }

  /** @type {(move: string, argument?: unknown) => Promise<any>} As text, which Playwright hands over much faster. */
  async #ask(move, argument) {
    const call = `dshrigErrors.begin(${JSON.stringify(this.#step)}), dshrigUse.${move}(${JSON.stringify(argument) ?? ''})`
    return JSON.parse(await this.#page.evaluate(`Promise.resolve((${call})).then((value) => JSON.stringify(value ?? null))`))
  }

  /** @param {string} step Errors and requests are put down to it from now on. */
  #begin(step) {
    this.#step = step
    this.steps.add(step)
    this.#traffic.begin(step)
  }

  /** @type {(move: string, argument?: unknown, whom?: 'page' | 'host') => Promise<boolean>} */
  #until(move, argument, whom = 'page') {
    return this.#ask('until', [move, argument, whom])
  }

  /** @param {Survey} survey */
  async #note(survey) {
    this.#now = survey
    const claims = survey.stacks.map(({ index, stack }) => ({ index, owner: this.#bundles.frames(stack)[0]?.path })).filter(({ owner }) => owner)
    for (const { index, stack } of survey.stacks) this.#stacks.set(index, stack)
    if (claims.length > 0) await this.#note(await this.#ask('claim', claims))
  }

  /** @type {(move?: string, argument?: unknown) => Promise<any>} It lasts until a frame has passed with none of this step's requests open. */
  async #act(move = 'wait', argument) {
    const { outcome, ...survey } = await this.#ask('act', [move, argument])
    await this.#note(survey)
    for (const signal = AbortSignal.timeout(REQUEST_MS); !signal.aborted && (await this.#traffic.finishStep(signal)); ) {
      await this.#note(await this.#ask('act', ['wait']))
    }
    await this.#afterMove(this.#now)
    return outcome
  }

  /** They come back with each blank conversation, and keep the keyboard from the page. */
  async #endGreetings() {
    for (let count = 0; count < MAX_GREETINGS && this.#now.hasGreeting; count += 1) await this.#act('endGreeting')
  }

  /** @param {string} text Replaces the draft. */
  async #type(text) {
    await this.#endGreetings()
    if (!(await this.#until('focusComposer'))) return false
    await this.#page.keyboard.press('ControlOrMeta+A')
    // An editor learns of its selection a moment later.
    await this.#act()
    await (text ? this.#page.keyboard.insertText(text) : this.#page.keyboard.press('Backspace'))
    await this.#act()
    return true
  }

  /** @param {Ground} ground */
  async #converse(ground) {
    this.#begin('conversation')
    await this.#act('startConversation', ground)
    this.#hasConversation = await this.#type(MESSAGE)
    if (!this.#hasConversation) return void this.steps.delete('conversation')
    this.#begin('message')
    await this.#ask('focusComposer')
    await this.#page.keyboard.press('Enter')
    if (!(await this.#until('isAnswered', undefined, 'host'))) this.steps.delete('message')
    await this.#act()
    if (this.#all('command').length === 0 && !this.#bundles.mention(/inputTriggers/)) return
    this.#begin('menu')
    await this.#ask('expectMenu')
    if (!(await this.#type('/')) || !(await this.#until('isMenuRead', undefined, 'host'))) this.steps.delete('menu')
    await this.#type('')
  }

  /** @param {Thing} entry */
  async #show({ index, name }) {
    this.#begin(`show ${name}`)
    await this.#endGreetings()
    const isShown = () => this.#things.some((one) => one.index === index && one.isShown)
    /** @type {string[]} */
    const made = []
    for (let move; !isShown() && (move = await this.#act('approach', { index, made })); ) made.push(move)
  }

  /** @param {Thing} command */
  async #run({ index, name, isOffered }) {
    // Enter would run whichever other command is nearest.
    if (!isOffered) return
    await this.#act('backToConversation')
    this.#begin(`use /${name}`)
    // An Enter that comes before the menu has caught up with the draft is lost, so each try gives it longer.
    for (const frames of MENU_FRAMES) {
      if (!(await this.#type(`/${name}`))) return void this.steps.delete(`use /${name}`)
      await this.#ask('wait', frames)
      await this.#page.keyboard.press('Enter')
      if (await this.#until('isUsed', index)) break
    }
    await this.#act()
    if ((await this.#ask('hasOptions', index)) && (await this.#until('showsOption'))) {
      this.#begin(`use /${name} option`)
      await this.#act('chooseOption')
    }
    await this.#page.keyboard.press('Escape')
    await this.#act()
  }

  /** A control may close the page that it is on, so an entry is shown again for as long as that brings new ones. */
  async #useControls() {
    await this.#useControlsOf('')
    for (const entry of this.#all('slot').filter(({ isUsed }) => isUsed)) {
      do await this.#show(entry)
      while (await this.#useControlsOf(entry.owner))
    }
  }

  /**
   * What a control brings up comes next, since the one after it may take that away again.
   * @param {string} owner A plugin's bundle, or none for all.
   * @returns {Promise<boolean>} Whether there were any.
   */
  async #useControlsOf(owner) {
    /** @type {Map<string, number>} */
    const ages = new Map()
    for (let round = 0; ; round += 1) {
      const fresh = this.#fresh(this.#now.controls).filter((one) => !owner || one.owner === owner)
      for (const { step } of fresh) ages.set(step, ages.get(step) ?? round)
      const rank = (/** @type {(typeof fresh)[number]} */ one) => (one.isWayOut ? -1 : Number(ages.get(one.step)))
      const [next] = fresh.toSorted((a, b) => rank(b) - rank(a))
      if (!next) return round > 0
      this.#operated.push(next)
      this.#begin(next.step)
      await this.#act('operate', next.index)
    }
  }

  /** @param {Control[]} controls */
  #fresh(controls) {
    /** @type {Map<string, number>} */
    const counts = new Map()
    return controls.flatMap((control) => {
      const name = `use ${control.owner} ${control.part} ${control.label.replaceAll(/[\da-f]*\d[\da-f]*/g, '#')}`
      const count = (counts.get(name) ?? 0) + 1
      counts.set(name, count)
      const step = `${name} ${count}`
      const spent = this.#operated.filter(({ owner }) => owner === control.owner)
      const isSpent = spent.length >= CONTROLS_PER_PLUGIN || spent.filter(({ part }) => part === control.part).length >= CONTROLS_PER_PART
      return isSpent || count > CONTROLS_PER_LABEL || this.steps.has(step) ? [] : [{ ...control, step }]
    })
  }
}
