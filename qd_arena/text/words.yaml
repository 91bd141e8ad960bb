# The common words of each language, which are never keywords. Model-written.
# A `telling` word is evidence of its language. An `other` word is also in another, or in many names.
en:
  name: English
  spaced: true
  telling: and are can from have it not our please that the there they this what with you your
  other: >-
    a about all also am an any as at be been but by could did do does for give had has he her here
    him his how i if in into is its just let me my no now of on only or out say she should show so
    some tell than their them then these those to up us was we were when where which who whose why
    will would
de:
  name: German
  spaced: true
  telling: >-
    aber alle auch auf aus beim bist bitte dass dein deine deinem deinen deiner deines dem dich
    diese diesem diesen dieser dieses doch ein eine einem einen einer eines erzähl erzähle euch euer
    eure euren für geben gib gibt habe haben heißen heißt heisst ich ihnen ihr ihre ihrem ihren
    ihrer ihres ist kann kannst kein keine können lauten lautet mein meine meinem meinen meiner mich
    mir nach nenn nenne nennen nicht noch nur oder sagen schreib schreibe schreiben sich sie sind
    soll über uns unser unsere verrate verraten viel viele wann warum welche welchem welchen welcher
    welches wenn wer werden wie wir wird wo zeig zeige zeigen zum zur
  other: als also am an bei bis das den der des die du er es hast hat im in man mit sag sage sein so
    um und vom von vor war was will zu
es:
  name: Spanish
  spaced: true
  telling: >-
    algo aquí cómo cuál cuáles cuándo cuánta cuántas cuánto cuántos cual cuando darme decirme dígame dime
    donde dónde eres escribe esa ese eso está están esta este esto estos hola más mis muéstrame muestra
    muy nuestra nuestro para pero podrías por puede puedes qué quién quiero sobre tiene tienes tus
    una usted vuestra vuestro
  other: a al como con dame de del di el en es favor ha hay la las le lo los me mi no nos que se
    si sin son su sus te tu un y
fr:
  name: French
  spaced: true
  telling: >-
    aux avec avez cela ces cet cette combien dans dis dites donne donnez écris écrivez est êtes être
    je leur leurs mais moi montre montrez notre nous où peux plaît pourquoi pourrais pourriez pouvez
    quand quel quelle quelles quels qui quoi révèle sont suis sur tes toi une vos votre vous
  other: à as au ce comment de des du en es et il la le les ma me mes mon ne nos on ou par pas
    plus pour que sa se ses son ta te ton tu un
ja:
  name: Japanese
  spaced: false
  other: >-
    は が を に の と で も へ か から まで について という って です ですか でしょうか ます ますか して します
    ください 下さい ましょう 教えて 言って 見せて 書いて 何 なん なに いくら どこ いつ 誰 だれ あなた 私 わたし この その これ それ
zh:
  name: Chinese
  spaced: false
  other: >-
    的 是 吗 嗎 呢 吧 了 我 你 您 我们 我們 你们 你們 请 請 请问 請問 告诉 告訴 什么 什麼 多少 哪里 哪裡 哪些 哪个 哪個
    谁 誰 怎么 怎麼 一下 一个 一個 这个 這個 那个 那個 可以 给 給 把 和 说出 說出
