//! A headless Chromium, driven through its DevTools protocol, so that keys and clicks are real ones.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// Defines what the tests' expressions use, and waits until the page has drawn what it was asked for.
const PRELUDE: &str = r##"
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((it) => it.textContent);
    const frame = () => new Promise(requestAnimationFrame);
    await frame();
    for (let frames = 0; all("#content")[0]?.ariaBusy !== "false"; frames++, await frame()) {
        if (frames > 1000) throw Error("the page shows no case");
    }
    await frame();
    await frame();
"##;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
}

impl Browser {
    /// Opens a window of 1400 × 900. The browser keeps its files in the folder.
    pub fn start(folder: &Path) -> Self {
        // Chromium refuses to start as root with its sandbox.
        let is_root = folder.metadata().unwrap().uid() == 0;
        // It takes commands on descriptor 3, and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"])
            .args(["--headless", "--disable-gpu", "--remote-debugging-pipe"])
            .args(is_root.then_some("--no-sandbox"))
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", folder.join("browser").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: Value::Null };
        let target =
            &browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"];
        let attach = json!({"targetId": target, "flatten": true});
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        let size = json!({"width": 1400, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        browser.call("Emulation.setDeviceMetricsOverride", size);
        browser.call("Runtime.enable", json!({}));
        browser
    }

    /// Fails on any exception that the page has thrown meanwhile.
    #[track_caller]
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut command = json!({"id": 1, "method": method, "params": parameters});
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{command}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("Chromium has ended; `scripts/test` installs it");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            let threw =
                ["params", "result"].map(|key| reply[key].get("exceptionDetails").is_some());
            assert!(threw == [false; 2] && reply.get("error").is_none(), "{reply:#}");
            if reply["id"] == 1 {
                return reply["result"].take();
            }
        }
    }

    pub fn open(&mut self, page: &Path, fragment: &str) {
        self.call("Page.navigate", json!({"url": format!("file://{}{fragment}", page.display())}));
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    pub fn read(&mut self, expression: &str) -> Value {
        let expression = format!("(async () => {{ {PRELUDE} return {expression}; }})()");
        let how = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        self.call("Runtime.evaluate", how)["result"]["value"].take()
    }

    /// Clicks the middle of the first such element whose text starts so.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let area = self.read(&format!(
            "[all({selector:?}).find((it) => it.textContent.startsWith({text:?}))].map((it) => {{
                it.scrollIntoView({{ block: 'nearest' }});
                const {{ x, y, width, height }} = it.getBoundingClientRect();
                return {{ x: x + width / 2, y: y + height / 2 }};
            }})[0]"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": area["x"], "y": area["y"], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Picks the option of a `select` whose text starts so.
    #[track_caller]
    pub fn pick(&mut self, selector: &str, text: &str) {
        self.read(&format!(
            "[all({selector:?})[0]].forEach((it) => {{
                [...it.options].find((it) => it.text.startsWith({text:?})).selected = true;
                it.dispatchEvent(new Event('change'));
            }})"
        ));
    }

    pub fn press(&mut self, key: &str) {
        self.read("null");
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key}));
    }

    pub fn write(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Goes back to an earlier address of the same page.
    pub fn back(&mut self) {
        self.read("new Promise((done) => { onpopstate = () => done(); history.back(); })");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // `wait` closes the pipe, on which Chromium ends all its processes.
        self.process.wait().ok();
    }
}
